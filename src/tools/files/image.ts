// Providers refuse larger images, and one in the history would fail every later request.
const imageBytes = 3.75 * 1024 * 1024;
const imageSide = 8000;

const signatures = {
  'image/png': /^89504e470d0a1a0a.{32}/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
};

/** Undefined if the bytes are not of a type that models take. Throws if the image is too large for them. */
export function imageTypeOf(name: string, bytes: Buffer): string | undefined {
  const head = bytes.toString('hex', 0, 24);
  const mimeType = Object.entries(signatures).find(([, signature]) => signature.test(head))?.[0];
  const side = mimeType === 'image/png' ? Math.max(bytes.readUInt32BE(16), bytes.readUInt32BE(20)) : 0;
  if (mimeType && (bytes.length > imageBytes || side > imageSide))
    throw new Error(`${name} is too large to show: the limits are 3.75 MB and ${imageSide} pixels a side.`);
  return mimeType;
}
