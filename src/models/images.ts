import { t } from '@vscode/l10n';
import type { InputPart, ModelMessage, Refusal } from './model.ts';

export type Image = Extract<InputPart, { type: 'image' }>;

const omitted: InputPart = { type: 'text', text: '(image omitted: this model did not take it)' };
const aboutImages = /(\b|_)(images?|vision|multi.?modal)(\b|_)/i;
const takesNone =
  /(image|vision)( inputs?|s)? (is |are )?(not|only) supported|support (image inputs?|images|vision)|multi.?modal|mmproj|required for image input|unknown variant .image_url/i;
/** A server's own faults have status 500 too, and may speak of other images. */
const failsOnImage = /(decod|load|process|invalid|unsupported)\w*( the)? image|image: unknown format/i;
const mostTriedAlone = 8;

/** The images that one model is sent: scaled to fit, and without those that it has refused. */
export class Images {
  readonly #takesImages: boolean;
  readonly #scaled = new WeakMap<Image, Promise<Image>>();
  readonly #outcomes = new WeakMap<Image, 'taken' | 'refused'>();
  /** A message stays the same object while its images do, since what is made of it is cached. */
  readonly #sent = new WeakMap<ModelMessage, ModelMessage>();

  constructor(takesImages: boolean) {
    this.#takesImages = takesImages;
  }

  /** The choice for one request, which its refusals change. */
  choose(messages: readonly ModelMessage[]) {
    const images = messages.flatMap(imagesOf).filter((image) => this.#outcomes.get(image) !== 'refused');
    let left = this.#takesImages ? [] : images;
    let trials: Image[][] | undefined;
    return {
      messages: async () => {
        const fitted: ModelMessage[] = [];
        for (const message of messages)
          fitted.push(imagesOf(message).length > 0 ? await this.#fit(message, left) : message);
        return fitted;
      },
      /** False if the refusal is not about an image, or nothing is left to try. */
      leaveOut: ({ status = 0, text }: Refusal): boolean => {
        const isAboutImages = takesNone.test(text) || (status < 500 ? aboutImages : failsOnImage).test(text);
        if (!isAboutImages || left.length === images.length) return false;
        trials ??= this.#suspects(images, text);
        left = trials.shift() ?? images;
        return true;
      },
      /** Holds to the choice from now on, and says what it newly leaves out. */
      keep: (model: string): string[] => {
        for (const image of images) this.#outcomes.set(image, left.includes(image) ? 'refused' : 'taken');
        if (left.length === 0) return [];
        if (left.length === 1) return [t('{0} did not take an image, so it was left out.', model)];
        return [t('{0} did not take {1} images, so they were left out.', model, left.length)];
      },
    };
  }

  /** What to leave out, least first. A refusal seldom says which image it means, and is quick and free. */
  #suspects(images: Image[], refusal: string): Image[][] {
    if (takesNone.test(refusal)) return [];
    if (/too many|at most \d+|more than (\d+|one) image|maximum (number )?of( \d+)? images/i.test(refusal)) {
      const older: Image[][] = [];
      for (let kept = images.length >> 1; kept > 0; kept >>= 1) older.push(images.slice(0, -kept));
      return older;
    }
    const untried = images.filter((image) => !this.#outcomes.has(image));
    const alone = untried
      .toReversed()
      .slice(0, mostTriedAlone)
      .map((image) => [image]);
    return untried.length > 1 ? [...alone, untried] : alone;
  }

  async #fit(message: ModelMessage, left: Image[]): Promise<ModelMessage> {
    if (message.role === 'assistant') return message;
    const content: InputPart[] = [];
    for (const part of message.content) {
      if (part.type === 'text') content.push(part);
      else if (left.includes(part) || this.#outcomes.get(part) === 'refused') content.push(omitted);
      else content.push(await this.#scale(part));
    }
    const last = this.#sent.get(message) ?? message;
    if (content.every((part, index) => part === last.content[index])) return last;
    const fitted = { ...message, content };
    this.#sent.set(message, fitted);
    return fitted;
  }

  #scale(image: Image): Promise<Image> {
    const scaled =
      this.#scaled.get(image) ?? import('./scale-image.ts').then(({ scaleDown }) => scaleDown(image));
    this.#scaled.set(image, scaled);
    return scaled;
  }
}

function imagesOf({ content }: ModelMessage): Image[] {
  return content.filter((part) => part.type === 'image');
}
