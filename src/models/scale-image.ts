// Decoding a photograph takes seconds, so this file runs itself in a worker to do it.
import { once } from 'node:events';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { imageMeta } from 'image-meta';
import jpeg from 'jpeg-js';
import { PNG } from 'pngjs';
import type { Image } from './images.ts';

/** What the catalogue gives for every provider. The length is that of the base64. */
const longestSide = 2000;
const longestEncoding = 4.5 * 2 ** 20;
const mostPixels = 100_000_000;

interface Pixels {
  width: number;
  height: number;
  /** RGBA. */
  data: Buffer;
}

/** An image that fits comes back as it is. So does one that can't be scaled, for the server to judge. */
export async function scaleDown(image: Image): Promise<Image> {
  try {
    const { type, width, height } = imageMeta(Buffer.from(image.base64, 'base64'));
    const fits = Math.max(width, height) <= longestSide && image.base64.length <= longestEncoding;
    if (fits || width * height > mostPixels || (type !== 'png' && type !== 'jpg')) return image;
    const worker = new Worker(import.meta.filename, { workerData: { scale: image.base64, type } });
    return ((await once(worker, 'message')) as [Image])[0];
  } catch {
    return image;
  }
}

function scale(bytes: Buffer, isPng: boolean): Image {
  const source: Pixels = isPng ? PNG.sync.read(bytes) : jpeg.decode(bytes, { maxMemoryUsageInMB: 1024 });
  const pixels = shrink(source);
  const png = isPng ? PNG.sync.write(Object.assign(new PNG(), pixels)).toString('base64') : undefined;
  if (png && png.length <= longestEncoding) return { type: 'image', mimeType: 'image/png', base64: png };
  // The rest of the source comes along for its Exif data, which says which way up a photograph is.
  const base64 = jpeg.encode({ ...source, ...pixels }, 80).data.toString('base64');
  return { type: 'image', mimeType: 'image/jpeg', base64 };
}

/** Each new pixel is the mean of those that it covers, which keeps small text legible. */
function shrink(source: Pixels): Pixels {
  const ratio = Math.min(1, longestSide / Math.max(source.width, source.height));
  const [width, height] = [Math.round(source.width * ratio) || 1, Math.round(source.height * ratio) || 1];
  const data = Buffer.alloc(width * height * 4);
  for (let at = 0; at < data.length; at++) {
    const [x, y] = [(at >> 2) % width, Math.floor((at >> 2) / width)];
    const [left, right] = [Math.floor((x * source.width) / width), ((x + 1) * source.width) / width];
    const [top, bottom] = [Math.floor((y * source.height) / height), ((y + 1) * source.height) / height];
    let sum = 0;
    let count = 0;
    for (let row = top; row < bottom; row++)
      for (let column = left; column < right; column++, count++)
        sum += source.data[(row * source.width + column) * 4 + (at & 3)] ?? 0;
    data[at] = Math.round(sum / count);
  }
  return { width, height, data };
}

const job = workerData as { scale?: string; type: string } | null;
if (job?.scale) parentPort?.postMessage(scale(Buffer.from(job.scale, 'base64'), job.type === 'png'));
