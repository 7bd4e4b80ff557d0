export const TASKS = '.taskmaster/tasks/tasks.json';
export const ISSUES = '.beads/issues.jsonl';

export const task = (id, more = {}) => ({
  id,
  title: `Build part ${id}`,
  status: 'pending',
  dependencies: [],
  ...more,
});

export const pretty = (value) => `${JSON.stringify(value, null, 2)}\n`;
export const tagged = (...tasks) => pretty({ master: { tasks, metadata: { created: '2025-01-01' } } });

/** `links` gives the type of each dependency by its target. */
export const issue = (id, more = {}, links = {}) => ({
  id,
  title: `Build part ${id}`,
  status: 'open',
  priority: 2,
  updated_at: '2025-01-01T10:00:00+01:00',
  ...more,
  dependencies: Object.entries(links).map(([target, type]) => ({ issue_id: id, depends_on_id: target, type })),
});

export const lines = (...issues) => issues.map((one) => `${JSON.stringify(one)}\n`).join('');
