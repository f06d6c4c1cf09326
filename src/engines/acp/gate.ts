import type { RequestPermissionRequest, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { t } from '@vscode/l10n';
import type { Turn } from '../../agent/engine.ts';
import type { Mode } from '../../protocol/settings.ts';
import type { Permission } from '../../tools/toolbox.ts';
import { noticeText } from '../message-text.ts';
import { isChange } from './call-view.ts';
import type { Call, Calls } from './calls.ts';
import { askAbout, callPermission } from './policy.ts';
import type { Steering } from './steering.ts';
import type { TurnContext } from './turn-context.ts';

export interface Request {
  permission: (mode: Mode) => Permission;
  isChange: boolean;
  call?: Call;
  withdrawn: AbortSignal;
}

/** `why` is for the model. With `mustTell`, it is worth a prompt of its own. */
export interface Refused {
  status: 'denied' | 'deferred' | 'not-started';
  why: string;
  mustTell?: boolean;
}

const stopped: Refused = { status: 'not-started', why: 'the response was over.' };
const denied: Refused = { status: 'denied', why: 'the user denied it.' };
const deferred: Refused = {
  status: 'deferred',
  why: 'the user sent a message first. This is no denial: read any new message, then try again if it is still wanted.',
  mustTell: true,
};

/** Decides, for one response, what the agent may do: by the session's mode, the steering and the user. */
export class Gate {
  readonly calls: Calls;
  refusedAny = false;
  /** The turn must not end before the agent has heard why a call did not run. */
  owesReason = false;
  readonly #context: TurnContext;
  readonly #steering: Steering;
  readonly #closed: AbortSignal;
  readonly #cards = new Map<AbortController, Request>();
  readonly #answers = new Set<Promise<unknown>>();

  constructor(context: TurnContext, calls: Calls, steering: Steering, closed: AbortSignal) {
    this.#context = context;
    this.calls = calls;
    this.#steering = steering;
    this.#closed = closed;
  }

  get turn(): Turn {
    return this.#context.turn;
  }

  /** Never picks an agent's "always" by itself: the agent would stop asking, and the mode would not hold. */
  async answer(
    { toolCall, options }: RequestPermissionRequest,
    withdrawn: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    const option = (kind: string) => options.find((offered) => offered.kind === kind);
    const call = this.calls.update(toolCall, true, 'waiting');
    const permission = (mode: Mode) => {
      const usual = callPermission(call.report, mode, this.#context.workspace);
      if (option('allow_once') || usual.kind === 'forbid' || mode === 'full') return usual;
      return askAbout(call.report, t('If you allow this, the agent will not ask about it again.'));
    };
    const refused = await this.decide({ permission, isChange: isChange(call.report), call, withdrawn });
    if (refused) this.#tell(call, refused);
    this.calls.decide(call, refused?.status ?? 'allowed');
    if (refused === stopped) return { outcome: { outcome: 'cancelled' } };
    // So that its next request to the model has the refusal and the cause together.
    if (refused) await this.#steering.sent();
    const chosen = refused ? option('reject_once') : (option('allow_once') ?? option('allow_always'));
    return {
      outcome: chosen ? { outcome: 'selected', optionId: chosen.optionId } : { outcome: 'cancelled' },
    };
  }

  /** Resolves to nothing if it is allowed. */
  async decide(request: Request): Promise<Refused | undefined> {
    let approved = false;
    for (;;) {
      if (this.#closed.aborted || request.withdrawn.aborted) return stopped;
      const permission = request.permission(this.turn.mode);
      if (permission.kind === 'forbid') return { status: 'denied', why: permission.reason };
      const asks = permission.kind === 'ask' && !approved;
      if ((request.isChange || asks) && this.#isSteered(request)) return deferred;
      if (!asks) return undefined;

      const withdrawal = new AbortController();
      this.#cards.set(withdrawal, request);
      const signal = AbortSignal.any([withdrawal.signal, request.withdrawn, this.#closed]);
      const verdict = await this.turn.approve(permission.card, signal);
      this.#cards.delete(withdrawal);
      if (withdrawal.signal.reason === deferred) return deferred;
      if (verdict?.decision === 'deny') {
        if (!verdict.reason) return denied;
        return { status: 'denied', why: `the user denied it, and said: ${verdict.reason}`, mustTell: true };
      }
      if (verdict?.decision === 'always') await permission.remember?.();
      approved = verdict !== undefined;
    }
  }

  /** Steering withdraws a card, and so does a mode that no longer asks. */
  review(): void {
    for (const [withdrawal, request] of this.#cards) {
      if (this.#isSteered(request)) {
        if (request.call?.decision === 'waiting') this.#tell(request.call, deferred);
        withdrawal.abort(deferred);
      } else if (request.permission(this.turn.mode).kind !== 'ask') withdrawal.abort();
    }
  }

  track<Result>(answer: Promise<Result>): Promise<Result> {
    this.#answers.add(answer);
    return answer.finally(() => this.#answers.delete(answer));
  }

  /** A write that has begun is logged before its turn ends, or Undo would miss it. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#answers);
  }

  #tell(call: Call, refused: Refused): void {
    if (refused === stopped || call.decision === refused.status) return;
    call.decision = refused.status;
    this.refusedAny = true;
    this.owesReason ||= refused.mustTell ?? false;
    this.#steering.tell(
      noticeText('not run', `Your call "${call.shown.title}" did not run: ${refused.why}`),
      refused !== denied,
    );
  }

  /** A call that was allowed has started, and its writes are a part of it. */
  #isSteered({ call }: Request): boolean {
    if (!this.#context.session.settings().deferChanges || call?.decision === 'allowed') return false;
    return this.#steering.isPending || call?.steered === true;
  }
}
