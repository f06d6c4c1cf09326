import type { Verdict } from '../../../protocol/turn.ts';
import type { Permission, PreparedCalls } from '../../../tools/toolbox.ts';
import type { TurnContext } from '../turn-context.ts';
import { isSteered } from './steering.ts';

/** Shows an approval card. Steering withdraws it, and so does a mode that no longer asks. */
export async function askApproval(
  context: TurnContext,
  prepared: PreparedCalls,
  permission: Extract<Permission, { kind: 'ask' }>,
): Promise<Verdict | undefined> {
  const { turn } = context;
  const withdrawal = new AbortController();
  const stopListening = turn.onChange(() => {
    if (isSteered(context) || prepared.permission(turn.mode).kind !== 'ask') withdrawal.abort();
  });
  const verdict = await turn.approve(permission.card, withdrawal.signal).finally(stopListening);
  if (verdict?.decision === 'always') await permission.remember?.();
  return verdict;
}
