import { t } from '@vscode/l10n';
import type { QuestionCard } from '../../../src/protocol/turn.ts';
import { Button } from '../../controls/button.tsx';
import { Choices } from '../../controls/choices.tsx';
import { Icon } from '../../controls/icon.tsx';
import { TextField } from '../../controls/text-field.tsx';
import { act, readOnly } from '../../host/store.ts';
import { useAnswer } from './use-answer.ts';
import { useCardDraft } from './use-card-draft.ts';

interface Draft {
  chosen: string[];
  words: string;
}

export function Questions({ cardId, card: { questions } }: { cardId: string; card: QuestionCard }) {
  const [drafts, setDrafts] = useCardDraft(
    cardId,
    questions.map((): Draft => ({ chosen: [], words: '' })),
  );
  const answer = useAnswer();
  const answers = drafts.map(({ chosen, words }) => (words.trim() ? [...chosen, words.trim()] : chosen));
  const isComplete = answers.every((given) => given.length > 0);
  const submit = () => isComplete && answer(() => act('answerQuestion', { cardId, answers }));
  const change = (index: number, part: Partial<Draft>) =>
    setDrafts((all) => all.with(index, { ...all[index]!, ...part }));

  return (
    <div class="card" role="group" aria-label={t('Question')} data-testid="question">
      <div class="card-body">
        {questions.map(({ question, options = [], multiSelect }, index) => (
          <div key={index} class="card-question">
            <p class="card-title">
              <Icon name="question" />
              <span>{question}</span>
            </p>
            {options.length > 0 && (
              <Choices
                label={question}
                options={[...new Set(options)].map((option) => ({ value: option, label: option }))}
                selected={drafts[index]!.chosen}
                multiple={multiSelect}
                disabled={readOnly.value}
                onChange={(chosen) => change(index, { chosen })}
              />
            )}
            <TextField
              label={t('Your own answer to: {0}', question)}
              placeholder={options.length > 0 ? t('Or in your own words') : t('Your answer')}
              value={drafts[index]!.words}
              disabled={readOnly.value}
              // A radio button can't be cleared otherwise.
              onInput={(words) =>
                change(index, multiSelect || drafts[index]!.words ? { words } : { words, chosen: [] })
              }
              onEnter={submit}
            />
          </div>
        ))}
      </div>
      <div class="transcript-buttons">
        <Button data-testid="question-submit" disabled={!isComplete || readOnly.value} onClick={submit}>
          {t('Answer')}
        </Button>
      </div>
    </div>
  );
}
