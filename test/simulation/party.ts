import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { rowsOf } from '../../src/protocol/queue.ts';
import { DirectModel, faultOf } from '../support/direct-model.ts';
import { count } from './counts.ts';
import { Expected } from './expected.ts';

export const tokensIn = (texts) => texts.join(' ').match(/#\d+/g) ?? [];

/** One session of the simulation, through all the windows that own it, beside what is expected of it. */
export class Party {
  expected = new Expected();
  /** Snapshots that a stale view may still show. */
  views = [];
  /** Sent and not yet accepted or refused, in the order typed. */
  inFlight = [];
  /** What the gesture in hand does to the expected queue, if it logs anything. */
  effect = undefined;
  /** Steering in the transcript that no request has carried yet. */
  #unread = false;
  #changes = new Set();
  /** Something has been changed since the check last had a result. */
  #unchecked = false;

  constructor(id, report) {
    this.id = id;
    this.report = report;
  }

  /** Each window has its own model, so that an abandoned one can go on getting replies. */
  newModel() {
    const model = new DirectModel();
    const stream = model.stream.bind(model);
    model.stream = (request, options) => {
      const reply = stream(request, options);
      this.report(() => this.#checkRequest(model));
      return reply;
    };
    this.model = model;
  }

  watch(session) {
    this.session = session;
    this.inFlight = [];
    this.views = [session.queue()];
    const { loop } = session.owned();
    this.expected.isFailing = () => loop.phase.kind === 'failing';
    this.expected.retriedTurn = () =>
      session.state.continuable?.needsRetry && session.state.continuable.turnId;
    loop.follow(({ events }) => {
      if (this.session !== session) return;
      this.report(() => {
        const { effect } = this;
        this.effect = undefined;
        effect?.(this.expected);
        for (const event of events) this.#observe(event, session.state.inbox, effect !== undefined);
      });
    });
  }

  compare() {
    const queue = this.session.queue();
    const { expected } = this;
    const texts = (placement) =>
      queue.items.flatMap((item) => (item.placement === placement ? item.preview : []));
    assert.deepEqual(
      {
        rows: texts('queued'),
        steering: texts('steering'),
        transcript: this.transcript(),
        autoRun: queue.autoRun,
        held: queue.hold !== undefined,
        turnId: queue.turnId,
      },
      {
        rows: expected.rows.map((row) => row.text),
        steering: expected.steering,
        transcript: expected.transcript,
        autoRun: expected.autoRun,
        held: expected.freeRows.length > 0 && (expected.held || expected.freeRows[0].editing === true),
        turnId: expected.turn?.id,
      },
    );
    const stalled = !queue.turnId && queue.autoRun && rowsOf(queue).length > 0 && !queue.hold;
    assert.ok(!stalled, 'idle and on, with rows and no hold');
    if (queue.revision !== this.views[0].revision) this.views = [queue, ...this.views].slice(0, 4);
  }

  /** A command or the check is starting. */
  checkStart(command) {
    assert.ok(command !== 'check' || this.expected.steering.length === 0, 'the check started past a steer');
    count(command === 'check' ? 'check' : 'command');
  }

  transcript() {
    return this.session.entries(0).flatMap((entry) => (entry.kind === 'user' ? entry.message.text : []));
  }

  /** Each item in the log has one enqueue, and one ending unless it is still pending. */
  checkLog() {
    const events = this.session.records().flatMap((record) => record.events);
    const enqueued = events.flatMap((event) => (event.type === 'inbox/enqueue' ? event.item.id : []));
    const ended = events.flatMap((event) => (/dequeue|inbox\/discard/.test(event.type) ? event.itemId : []));
    const pending = this.session.queue().items.map((item) => item.id);
    assert.equal(new Set(enqueued).size, enqueued.length);
    assert.equal(ended.length + pending.length, enqueued.length);
    assert.deepEqual(new Set([...ended, ...pending]), new Set(enqueued));
  }

  #observe(event, inbox, byGesture) {
    const { expected, session } = this;
    if (event.type === 'inbox/enqueue' && !byGesture) {
      const index = this.inFlight.findIndex((sent) => sent.text === event.item.message.text);
      assert.notEqual(index, -1, 'a message was accepted twice');
      const [sent] = this.inFlight.splice(index, 1);
      const mayPass = (ahead) => sent.intent === 'steer' && ahead.intent === 'queue';
      // Any other that is still ahead of it must have been refused; their promises check that.
      for (const ahead of this.inFlight.slice(0, index)) ahead.overtaken ||= !mayPass(ahead);
      assert.ok(!sent.overtaken, 'a message was overtaken');
      expected.accept(sent);
    }
    if (event.type === 'turn/start') {
      const texts = event.itemIds.map((id) => inbox.items.find((item) => item.id === id).message.text);
      expected.startTurn(event.turnId, event.trigger, texts);
    }
    if (event.type === 'user/message' || event.type === 'steering/message') {
      expected.deliver(event.message.text);
      this.#unread = true;
    }
    if (event.call?.status === 'deferred') count('deferred');
    if (event.type === 'check/result') this.#unchecked = false;
    if (event.type === 'file/change') this.#unchecked = true;
    if (event.type === 'context/compact') count('compaction');
    if (event.type === 'turn/end') {
      assert.ok(
        !this.#unchecked || event.ending.outcome !== 'completed',
        'a turn completed with changes unchecked',
      );
      expected.endTurn(event.ending.outcome);
    }
    if (event.type === 'change/start') {
      assert.ok(
        expected.steering.length === 0 && !this.#unread,
        'a change started before the model read a steer',
      );
      assert.ok(!expected.turn.cancelled, 'a change started after a Stop');
      assert.ok(!this.#changes.has(event.callId), 'a call ran twice');
      this.#changes.add(event.callId);
      this.#unchecked ||= !event.tracked;
      // No reply here has two edits in a row, so each is the first of its change.
      const call = session.entries(0).findLast((entry) => entry.call?.callId === event.callId)?.call;
      if (call?.kind === 'edit') queueMicrotask(() => this.report(() => this.#checkWritten(call)));
      count('change');
    }
  }

  /** Were there a wait between the gate and the write, a steer could arrive in it. */
  #checkWritten({ path }) {
    assert.ok(
      existsSync(path) || !this.expected.turn || this.expected.turn.cancelled,
      'an edit waited after it had started',
    );
  }

  #checkRequest(model) {
    assert.equal(model, this.model, 'a window that no longer owns the session made a request');
    assert.equal(faultOf(model.requests.at(-1).request.messages), undefined);
    const { request, userTexts } = model.requests.at(-1);
    if (request.tools.length === 0) return count('summary');
    // The scripted summary names every message that it was shown.
    assert.deepEqual(tokensIn(userTexts), tokensIn(this.expected.transcript));
    this.#unread = false;
    count('request');
  }
}
