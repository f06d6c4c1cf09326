import { useEffect, useState } from 'preact/hooks';
import type { BlobId } from '../../src/protocol/message.ts';
import { ask } from './store.ts';

/** Twice the size that one is shown at. */
const [width, height] = [144, 108];

/** Fetching a whole image holds up the panel's other messages, so each is made once. */
const thumbnails = new Map<BlobId, Promise<string>>();
const uploaded = new Map<BlobId, File>();

/** Saves fetching back an image that this page has just sent. */
export function keepForThumbnail(blob: BlobId, file: File): void {
  if (!thumbnails.has(blob)) uploaded.set(blob, file);
}

async function makeThumbnail(blob: BlobId): Promise<string> {
  const file = uploaded.get(blob);
  uploaded.delete(blob);
  const image = await createImageBitmap(file ?? new Blob([await ask('getBlob', { blob })]));
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  const scale = Math.max(width / image.width, height / image.height);
  const [across, down] = [image.width * scale, image.height * scale];
  const context = canvas.getContext('2d')!;
  context.imageSmoothingQuality = 'high';
  context.drawImage(image, (width - across) / 2, (height - down) / 2, across, down);
  image.close();
  return canvas.toDataURL();
}

/** Its address. Undefined until it is made, and if it can't be. */
export function useThumbnail(blob: BlobId): string | undefined {
  const [address, setAddress] = useState<string>();
  useEffect(() => {
    const thumbnail = thumbnails.get(blob) ?? makeThumbnail(blob);
    thumbnails.set(blob, thumbnail);
    thumbnail.then(setAddress, () => {
      thumbnails.delete(blob);
      setAddress(undefined);
    });
  }, [blob]);
  return address;
}
