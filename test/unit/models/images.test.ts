import assert from 'node:assert/strict';
import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';
import { ask, assistant, chatReply, endpointAt, image, modelAt, text, useServers } from './requests.ts';

const named = (name) => ({ ...image, base64: name });
const pasted = (...images) => ({ role: 'user', content: [text('see'), ...images] });
const sentImages = ({ raw }) => [...raw.matchAll(/base64,([^"]+)/g)].map(([, base64]) => base64);
const refusal = (message, status = 400) => [status, { error: { message } }];

/** Black on the left, white on the right. */
function halves(width, height) {
  const data = Buffer.alloc(width * height * 4, 255);
  for (let at = 0; at < data.length; at += 4) if ((at / 4) % width < width / 2) data.fill(0, at, at + 3);
  return { width, height, data };
}

describe('an image', () => {
  const serve = useServers();

  async function sent(bytes, mimeType) {
    const { url, requests } = await serve(() => chatReply);
    await ask(await modelAt(endpointAt(url)), [
      pasted({ type: 'image', mimeType, base64: bytes.toString('base64') }),
    ]);
    return Buffer.from(sentImages(requests[0])[0], 'base64');
  }
  const png = (pixels) => PNG.sync.write(Object.assign(new PNG(), pixels));

  it('is scaled down to 2,000 pixels, and sent as it is when it fits', async () => {
    const scaled = PNG.sync.read(await sent(png(halves(8000, 40)), 'image/png'));
    assert.deepEqual([scaled.width, scaled.height], [2000, 10]);
    assert.ok(scaled.data.equals(halves(2000, 10).data));
    const small = png(halves(2000, 10));
    assert.ok((await sent(small, 'image/png')).equals(small));
  });

  it('stays the same way up when it is a photograph', async () => {
    const exifBuffer = Buffer.from(
      '\0MM\0*\0\0\0\b\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0',
      'latin1',
    );
    const photo = jpeg.encode({ ...halves(3000, 30), exifBuffer }).data;
    const scaled = jpeg.decode(await sent(photo, 'image/jpeg'));
    assert.deepEqual([scaled.width, scaled.height, Buffer.from(scaled.exifBuffer)], [2000, 20, exifBuffer]);
  });

  it('goes as it is when it can’t be decoded', async () => {
    const damaged = png(halves(8000, 40)).subarray(0, 60);
    assert.ok((await sent(damaged, 'image/png')).equals(damaged));
  });

  it('is the only one left out when it is refused, and the user and the model are told once', async () => {
    const { url, requests } = await serve((seen) =>
      sentImages(seen).includes('bad1') ? refusal('Could not process image') : chatReply,
    );
    const model = await modelAt(endpointAt(url));
    const messages = [pasted(named('old1'))];
    assert.equal((await ask(model, messages)).notes, undefined);
    messages.push(assistant(model.id, text('ok')), pasted(named('bad1'), named('new1')));
    assert.deepEqual((await ask(model, messages)).notes, ['e/m did not take an image, so it was left out.']);
    requests.length = 0;
    assert.equal((await ask(model, messages)).notes, undefined);
    assert.deepEqual(requests.map(sentImages), [['old1', 'new1']]);
    assert.match(requests[0].raw, /image omitted/);
  });

  it('goes with all the others from a model that takes none', async () => {
    const { url, requests } = await serve((seen) =>
      sentImages(seen).length > 0
        ? refusal('image input is not supported - hint: provide the mmproj', 500)
        : chatReply,
    );
    for (const images of [undefined, false]) {
      const model = await modelAt(endpointAt(url, 'openai-chat', { images }));
      assert.match(
        (await ask(model, [pasted(named('one1'), named('two1'))])).notes[0],
        /did not take 2 images/,
      );
    }
    assert.deepEqual(requests.map(sentImages), [['one1', 'two1'], [], []]);
  });

  it('makes way for newer ones when there are too many', async () => {
    const { url, requests } = await serve((seen) =>
      sentImages(seen).length > 2 ? refusal('At most 2 image(s) may be provided in one request') : chatReply,
    );
    await ask(await modelAt(endpointAt(url)), [pasted(...['aaaa', 'bbbb', 'cccc', 'dddd'].map(named))]);
    assert.deepEqual(sentImages(requests.at(-1)), ['cccc', 'dddd']);
  });

  it('is kept when the failure had another cause', async () => {
    for (const [answer, tries] of [
      [refusal('The model is still provisioning', 500), 1],
      [refusal('Could not pull the container image', 500), 1],
      [refusal('Your image quota is wrong'), 2],
    ]) {
      let isDown = true;
      const { url, requests } = await serve(() => (isDown ? answer : chatReply));
      const [model, messages] = [await modelAt(endpointAt(url)), [pasted(image)]];
      assert.equal((await ask(model, messages)).notes, undefined);
      assert.equal(requests.length, tries);
      isDown = false;
      await ask(model, messages);
      assert.deepEqual(sentImages(requests.at(-1)), [image.base64]);
    }
  });
});
