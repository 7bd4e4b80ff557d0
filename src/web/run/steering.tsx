import { useEffect, useRef, useState } from 'react';
import { post } from '../api.ts';
import { useAction } from '../data.ts';
import { Problem } from '../parts/bits.tsx';
import type { Board, Edited } from '../types.ts';
import { idsIn } from '../words.ts';

const MOST_SUGGESTED = 500;

type Values = Record<string, string | undefined>;
type Field = { name: string; label: string; kind?: 'task' | 'long' | 'code' | 'flag'; isOptional?: boolean };
type Edit = [title: string, fields: Field[], commandOf: (values: Values, board: Board) => object];

const TASK: Field = { name: 'task', label: 'Task', kind: 'task' };
const NEEDS: Field = { name: 'needs', label: 'Needs, with spaces between', isOptional: true };
const NEW_TASK: Field[] = [
  { name: 'id', label: 'New id' },
  { name: 'prompt', label: 'Prompt', kind: 'long', isOptional: true },
  NEEDS,
  { name: 'fields', label: 'Further fields, as YAML', kind: 'code', isOptional: true },
];
const newTask = ({ id, prompt, needs, fields }: Values, board: Board) => ({
  node: fields,
  words: { id, prompt: prompt || undefined, needs: needs ? idsIn(needs, board) : undefined },
});

/** Each title begins with the name of the command that does the same. */
const EDITS = {
  add: [
    'Add a task',
    [...NEW_TASK, { name: 'group', label: 'In the group', kind: 'task', isOptional: true }],
    (values, board) => ({ ...newTask(values, board), group: values.group || undefined }),
  ],
  context: [
    "Context: tell a task's agent something",
    [TASK, { name: 'text', label: 'Context', kind: 'long' }],
    ({ task, text }) => ({ id: task, note: text }),
  ],
  amend: [
    'Amend a prompt',
    [TASK, { name: 'text', label: 'Amendment', kind: 'long' }],
    ({ task, text }) => ({ id: task, text }),
  ],
  retry: [
    'Retry with a replacement task',
    [TASK, ...NEW_TASK],
    (values, board) => ({ id: values.task, ...newTask(values, board) }),
  ],
  reparent: [
    'Reparent: replace what a task needs',
    [TASK, NEEDS],
    ({ task, needs = '' }, board) => ({ id: task, deps: idsIn(needs, board) }),
  ],
  cancel: ['Cancel: stop a task, and park it', [TASK], ({ task }) => ({ id: task })],
  requeue: [
    'Requeue a parked task',
    [TASK, { name: 'fields', label: 'Fields to replace, as YAML', kind: 'code', isOptional: true }],
    ({ task, fields }) => ({ id: task, amend: fields }),
  ],
  attest: ['Attest that a task is done', [TASK], ({ task }) => ({ ref: task })],
  drop: [
    'Drop a task',
    [TASK, { name: 'all', label: 'Also drop all that needs it', kind: 'flag' }],
    ({ task, all }) => ({ id: task, dependents: all ? 'drop' : 'detach' }),
  ],
  replan: [
    'Replan unstarted sections',
    [{ name: 'fields', label: 'Sections and their tasks, as YAML', kind: 'code' }],
    ({ fields }) => ({ sections: fields }),
  ],
  finding: [
    'Finding: raise something for a person',
    [
      { name: 'text', label: 'Finding', kind: 'long' },
      { ...TASK, isOptional: true },
      { name: 'blocking', label: 'Hold later tasks until it is answered', kind: 'flag' },
    ],
    ({ text, task, blocking }) => ({ message: text, id: task || undefined, blocking: Boolean(blocking) }),
  ],
  complete: [
    'Complete: record a request to finish',
    [{ name: 'text', label: 'Reason', kind: 'long', isOptional: true }],
    ({ text = '' }) => ({ reason: text }),
  ],
} satisfies Record<string, Edit>;

export interface Intent {
  op: keyof typeof EDITS;
  task?: string;
}

/** No edit is applied before its effect has been shown. */
export function Steering({ board, intent, onClose }: { board: Board; intent: Intent; onClose: () => void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [op, setOp] = useState(intent.op);
  const [values, setValues] = useState<Values>({ task: intent.task });
  const [previewed, setPreviewed] = useState<{ of: string; edited: Edited }>();
  const { act, isBusy, error } = useAction();
  useEffect(() => dialog.current?.showModal(), []);

  const [, fields, commandOf] = EDITS[op] as Edit;
  const commands = [{ op, ...commandOf(values, board) }];
  const preview = previewed?.of === JSON.stringify(commands) ? previewed.edited : undefined;
  const submit = async () => {
    const edited = await post<Edited>(board, 'edit', { commands, dryRun: !preview });
    if (preview) dialog.current?.close();
    else setPreviewed({ of: JSON.stringify(commands), edited });
  };

  return (
    <dialog ref={dialog} className="steering" aria-labelledby="steering" onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          act(submit);
        }}
      >
        <h2 id="steering">Change the plan</h2>
        <label>
          Edit
          <select value={op} onChange={({ target }) => setOp(target.value as Intent['op'])}>
            {Object.entries(EDITS).map(([name, [title]]) => (
              <option key={name} value={name}>
                {title}
              </option>
            ))}
          </select>
        </label>
        {fields.map((field) => (
          <Input
            key={field.name}
            field={field}
            value={values[field.name] ?? ''}
            onChange={(value) => setValues({ ...values, [field.name]: value })}
          />
        ))}
        <datalist id="tasks">
          {board.nodes
            .filter(({ isOwn, isGone }) => !isOwn && !isGone)
            .slice(0, MOST_SUGGESTED)
            .map(({ id }) => (
              <option key={id} value={id} />
            ))}
        </datalist>
        {preview && (
          <output className="preview">
            <strong>With this edit</strong>
            <span>{preview.changes.join('\n')}</span>
            {preview.stops.length > 0 && <span>{`It stops ${preview.stops.join(', ')}. Work so far is saved.`}</span>}
          </output>
        )}
        <Problem text={error} />
        <div className="buttons">
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          <button
            type="submit"
            className="primary"
            aria-disabled={isBusy}
            onClick={(event) => isBusy && event.preventDefault()}
          >
            {preview ? 'Apply' : 'Preview'}
          </button>
        </div>
      </form>
    </dialog>
  );
}

function Input({
  field: { label, kind, isOptional },
  value,
  onChange,
}: {
  field: Field;
  value: string;
  onChange: (value: string) => void;
}) {
  if (kind === 'flag') {
    return (
      <label className="flag">
        <input
          type="checkbox"
          checked={value !== ''}
          onChange={({ target }) => onChange(target.checked ? 'yes' : '')}
        />
        {label}
      </label>
    );
  }
  const Control = kind === 'long' || kind === 'code' ? 'textarea' : 'input';
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: it holds one.
    <label>
      <span>
        {label} {isOptional && <small>optional</small>}
      </span>
      <Control
        className={kind}
        list={kind === 'task' ? 'tasks' : undefined}
        required={!isOptional}
        spellCheck={kind === 'long'}
        value={value}
        onChange={({ target }) => onChange(target.value)}
      />
    </label>
  );
}
