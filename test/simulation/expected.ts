import assert from 'node:assert/strict';

/**
 * What a session's queue should be, by the rules alone. It knows messages by their text, and takes only the
 * beginnings, deliveries and endings of turns from the real session.
 */
export class Expected {
  /** `{ text, editing?, undeliveredTo? }`, claimed ones included. */
  rows = [];
  steering = [];
  transcript = [];
  autoRun = true;
  held = false;
  /** `{ id, trigger, claimed, cancelled? }` */
  turn = undefined;
  /** The texts that the next turn must begin with, and how it came about. */
  reserved = undefined;
  cutShort = new Map();
  stops = 0;
  /** `{ rows, ahead, held, stopped }`, of the last deletion or Clear all. */
  removal = undefined;
  /** The failed turn that Resume gives another try, if any. */
  retriedTurn = () => undefined;
  /** Whether the turn has failed and not yet ended, of which the log says nothing. */
  isFailing = () => false;

  get claimed() {
    return [...(this.turn?.claimed ?? []), ...(this.reserved?.texts ?? [])];
  }

  get freeRows() {
    return this.rows.filter((row) => !this.claimed.includes(row.text));
  }

  get freeSteering() {
    return this.steering.filter((text) => !this.claimed.includes(text));
  }

  row(text) {
    return this.freeRows.find((row) => row.text === text);
  }

  remove(...texts) {
    this.rows = this.rows.filter((row) => !texts.includes(row.text));
    this.steering = this.steering.filter((text) => !texts.includes(text));
    if (this.rows.length === 0) this.held = false;
  }

  accept({ text, intent, turnId, sender, stops }) {
    const { turn } = this;
    const ending = this.isFailing() && turn.id === turnId ? 'failed' : this.cutShort.get(turnId);
    const missed = stops === this.stops ? intent !== 'send' && ending : 'stopped';
    if (missed) {
      if (intent !== 'steer') this.rows.push({ text });
      else this.#addUndelivered(text, turnId ?? '');
      if (missed === 'stopped') this.autoRun = false;
      else this.held = true;
    } else if (intent === 'steer' && turn && turn.cancelled !== 'stop' && !this.isFailing()) {
      this.steering.push(text);
    } else if (intent !== 'queue' && !sender && (!turn || (turn.cancelled && !this.reserved))) {
      this.rows.unshift({ text });
      this.reserved = { texts: [text] };
    } else {
      this.rows.push({ text });
    }
  }

  discard(rows) {
    const ahead = this.freeRows.slice(0, this.freeRows.indexOf(rows[0]));
    this.removal = { rows, ahead, held: this.held };
    this.remove(...rows.map((row) => row.text));
  }

  undoRemoval() {
    const { rows, ahead, held, stopped } = this.removal;
    const next = this.rows.indexOf(this.freeRows.find((row) => !ahead.includes(row)));
    this.rows.splice(next === -1 ? this.rows.length : next, 0, ...rows.map((row) => ({ ...row })));
    this.held ||= held || (stopped === true && this.autoRun);
    this.removal = undefined;
  }

  resume() {
    const turnId = !this.turn && this.held ? this.retriedTurn() : undefined;
    const returned = this.freeRows.filter((row) => row.undeliveredTo === turnId);
    if (turnId && !returned.some((row) => row.editing))
      this.reserved = { texts: returned.map((row) => row.text) };
    this.#switchOn();
  }

  sendNow(text) {
    this.reserved = { texts: [...this.steering, text] };
    this.#switchOn();
    if (this.turn) this.turn.cancelled = 'send-now';
  }

  stop() {
    this.stops += 1;
    if (this.removal && !this.removal.held) this.removal.stopped = true;
    if (this.rows.length + this.steering.length > 0) this.autoRun = false;
    this.reserved = undefined;
    if (!this.turn) return;
    this.turn.cancelled = 'stop';
    this.cutShort.set(this.turn.id, 'stopped');
  }

  startTurn(id, trigger, texts) {
    assert.equal(this.turn, undefined, 'two turns run at once');
    if (this.reserved) {
      assert.deepEqual(texts, this.reserved.texts, 'another turn started than the one asked for');
    } else {
      assert.ok(this.autoRun, 'a row started while Auto-run was off');
      assert.ok(!this.held, 'a row started past a hold');
      assert.ok(!this.rows[0]?.editing, 'a row started while it was being edited');
      assert.deepEqual(texts, [this.rows[0]?.text], 'a row other than the head started');
    }
    this.turn = { id, trigger, claimed: texts };
    this.reserved = undefined;
  }

  deliver(text) {
    assert.ok(this.turn && !this.turn.cancelled, `${text} was delivered to no running turn`);
    assert.equal(text, this.turn.claimed[0] ?? this.steering[0], 'a message was delivered out of order');
    this.turn.claimed = this.turn.claimed.slice(1);
    this.transcript.push(text);
    this.remove(text);
  }

  endTurn(outcome) {
    const { id, trigger, cancelled } = this.turn;
    if (cancelled) assert.equal(outcome, cancelled === 'stop' ? 'stopped' : 'replaced');
    if (outcome === 'completed') assert.deepEqual(this.steering, [], 'a turn ended with steering pending');
    if (outcome !== 'replaced') this.#returnPending(outcome === 'failed' && trigger === 'send-now');
    this.turn = undefined;
    if (outcome === 'failed' && this.removal) Object.assign(this.removal, { held: true, stopped: false });
    if (outcome === 'completed' && trigger === 'continue' && this.removal) this.removal.held = false;
    if (outcome === 'failed') this.cutShort.set(id, 'failed');
    if (outcome === 'failed') this.held = this.rows.length > 0;
    if (outcome === 'completed' && trigger === 'continue') this.held = false;
  }

  reopen() {
    this.#returnPending(false);
    this.turn = this.reserved = this.removal = undefined;
    this.cutShort.clear();
    this.held = this.rows.length > 0;
  }

  #switchOn() {
    this.autoRun = true;
    this.held = false;
    if (this.removal) this.removal.held = this.removal.stopped = false;
  }

  #returnPending(promptKeepsPlace) {
    const { id, trigger, claimed = [] } = this.turn ?? {};
    const prompts = promptKeepsPlace ? [] : this.rows.filter((row) => claimed.includes(row.text));
    if (trigger === 'continue') for (const row of prompts) row.undeliveredTo = id;
    const undelivered = this.steering.splice(0).map((text) => ({ text, undeliveredTo: id }));
    this.rows = [...prompts, ...undelivered, ...this.rows.filter((row) => !prompts.includes(row))];
  }

  #addUndelivered(text, turnId) {
    const free = this.freeRows;
    const next = free[free.findLastIndex((row) => row.undeliveredTo === turnId) + 1];
    this.rows.splice(next ? this.rows.indexOf(next) : this.rows.length, 0, { text, undeliveredTo: turnId });
  }
}
