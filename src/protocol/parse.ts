import { t } from '@vscode/l10n';
import * as z from 'zod/mini';
import { Refusal } from './errors.ts';

/** Validates a request at the edge. */
export function parseRequest<T>(schema: z.ZodMiniType<T>, params: unknown): T {
  const parsed = z.safeParse(schema, params);
  if (parsed.success) return parsed.data;
  const field = parsed.error.issues[0]?.path.join('.');
  throw new Refusal(
    'invalid-request',
    field ? t('The request has a missing or invalid "{0}".', field) : t('The request is not valid.'),
  );
}
