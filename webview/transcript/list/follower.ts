import { signal } from '@preact/signals';
import { selectionIn } from '../selection.ts';

/** Scrolling down to within this many pixels of a moving end counts as reaching it. */
const reach = 32;

/** Keeps a scroller at its end for as long as the user leaves it there. */
export class EndFollower {
  readonly following = signal(true);
  /** There is more below than the user can see. */
  readonly away = signal(false);
  #scroller: HTMLElement | undefined;
  #lastTop = 0;
  #isPressed = false;

  attach(scroller: HTMLElement, tail: HTMLElement, lifetime: AbortSignal): void {
    this.#scroller = scroller;
    const options = { signal: lifetime, passive: true };
    const leave = () => (this.following.value = false);
    const release = () => {
      if (this.#isPressed) requestAnimationFrame(this.update);
      this.#isPressed = false;
    };
    scroller.addEventListener('scroll', () => this.#onScroll(scroller), options);
    // The first steps of a smooth scroll are too small to tell from the end moving.
    scroller.addEventListener(
      'wheel',
      (event) => event.deltaY < 0 && scroller.scrollTop > 0 && leave(),
      options,
    );
    // What the user unfolds must stay under the pointer.
    scroller.addEventListener(
      'click',
      (event) => (event.target as Element).closest('[aria-expanded="false"]') && leave(),
      { ...options, capture: true },
    );
    // A button that moves between press and release is not clicked.
    const press = (event: PointerEvent) => {
      this.#isPressed = event.button === 0;
      if (this.#isPressed && this.following.peek()) stopVirtuaFollowing(scroller);
    };
    scroller.addEventListener('pointerdown', press, options);
    for (const type of ['pointerup', 'pointercancel', 'blur'])
      window.addEventListener(type, release, options);
    document.addEventListener('selectionchange', () => selectionIn(scroller) && this.update(), options);

    const resizes = new ResizeObserver(this.update);
    resizes.observe(scroller);
    resizes.observe(tail);
    // A tail that shrank would pull down what the user is reading.
    const stopHolding = this.following.subscribe((following) => {
      tail.style.minHeight = following ? '' : `${tail.offsetHeight}px`;
    });
    lifetime.addEventListener('abort', () => {
      resizes.disconnect();
      stopHolding();
    });
  }

  /** Call whenever the content or the scroller has changed size. */
  readonly update = (): void => {
    const scroller = this.#scroller;
    if (!scroller) return;
    if (this.following.peek() && selectionIn(scroller)) {
      stopVirtuaFollowing(scroller);
      this.following.value = false;
    }
    if (!this.following.peek() && distance(scroller) < 2) this.#resume(scroller);
    if (this.following.peek() && !this.#isPressed) {
      scroller.scrollTop = scroller.scrollHeight;
      this.#lastTop = scroller.scrollTop;
    }
    this.#showWhetherAway(scroller);
  };

  /** Call before a change between frames: the user may have scrolled, and its event is yet to come. */
  readonly noticeScroll = (): void => {
    if (this.#scroller) this.#onScroll(this.#scroller);
  };

  jump(): void {
    this.following.value = true;
    this.#isPressed = false;
    this.update();
  }

  #onScroll(scroller: HTMLElement): void {
    const moved = scroller.scrollTop - this.#lastTop;
    this.#lastTop = scroller.scrollTop;
    if (moved < -1 && distance(scroller) > 1) this.following.value = false;
    else if (moved > 0 && distance(scroller) < reach) this.#resume(scroller);
    this.#showWhetherAway(scroller);
  }

  #resume(scroller: HTMLElement): void {
    if (!selectionIn(scroller)) this.following.value = true;
  }

  #showWhetherAway(scroller: HTMLElement): void {
    this.away.value = !this.following.peek() && distance(scroller) > reach;
  }
}

/**
 * While its last scroll was downwards, virtua keeps the end of a growing row in place, and so would go on
 * following by itself. It has no option for that, so it is shown one pixel upwards.
 */
function stopVirtuaFollowing(scroller: HTMLElement): void {
  scroller.dispatchEvent(new Event('scroll'));
  scroller.scrollTop -= 1;
  scroller.dispatchEvent(new Event('scroll'));
}

function distance({ scrollHeight, scrollTop, clientHeight }: HTMLElement): number {
  return scrollHeight - scrollTop - clientHeight;
}
