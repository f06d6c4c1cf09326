import { useEffect, useState } from 'preact/hooks';
import type { BlobId } from '../../src/protocol/message.ts';
import { ask } from './store.ts';

/** Twice the size that one is shown at. */
const [width, height] = [144, 108];

/** Fetching a whole image holds up the panel's other messages, so each is made once. */
const thumbnails = new Map<BlobId, Promise<string | undefined>>();

/** `bytes` saves fetching back an image that this page has just sent. Undefined if it can't be made. */
export function thumbnailOf(blob: BlobId, bytes?: Uint8Array<ArrayBuffer>): Promise<string | undefined> {
  const thumbnail = thumbnails.get(blob) ?? draw(blob, bytes).catch(() => void thumbnails.delete(blob));
  thumbnails.set(blob, thumbnail);
  return thumbnail;
}

async function draw(blob: BlobId, bytes?: Uint8Array<ArrayBuffer>): Promise<string> {
  const image = await createImageBitmap(new Blob([bytes ?? (await ask('getBlob', { blob }))]));
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  const scale = Math.max(width / image.width, height / image.height);
  const [across, down] = [image.width * scale, image.height * scale];
  const context = canvas.getContext('2d')!;
  context.imageSmoothingQuality = 'high';
  context.drawImage(image, (width - across) / 2, (height - down) / 2, across, down);
  image.close();
  return canvas.toDataURL();
}

export function useThumbnail(blob: BlobId): string | undefined {
  const [address, setAddress] = useState<string>();
  useEffect(() => void thumbnailOf(blob).then(setAddress), [blob]);
  return address;
}
