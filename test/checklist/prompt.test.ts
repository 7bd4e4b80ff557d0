import { expect, test } from 'vitest';
import { render } from '../../src/plan/expressions/template.ts';
import { read } from './read.ts';

const { task } = read(`# Billing

## Story: invoices

**Goal**: people can pay.

### Tests

- [ ] 1. Cover the totals

### Code

- [ ] 2. Invoices
  - Amounts are in cents.
  - [x] 2.1 Add the table
  - [x] 2.2 Add the route
    - It reads \${{ secrets.KEY }}.
    - [x] List
    - [ ] Create
  - [ ] 2.3 Add the page
- _Requirements: 4_

## Polish

- [ ] 3. Write the manual

\`\`\`
Chapter one
\`\`\`
`);

test('a prompt has the task, its container and its sections, and no other task', () => {
  expect(render(task('2.2').prompt, {})).toMatchInlineSnapshot(`
    "Do task 2.2 of a task list, and only this task. The other tasks have their own agents.

    # Task 2.2

    - [x] 2.2 Add the route
      - It reads \${{ secrets.KEY }}.
      - [x] List
      - [ ] Create

    The open boxes above are steps of this task: do each of them.

    The ticked steps are already done.

    # It is part of task 2

    - [ ] 2. Invoices
      - Amounts are in cents.
    - _Requirements: 4_

    Task 2 has no agent of its own. If it asks for work that none of its sub-tasks in the list covers, that work is part of your task.

    # Section: Story: invoices

    **Goal**: people can pay.

    # Section: Code"
  `);
});

test("only the first open task takes on its container's own work", () => {
  expect(task('2.3').prompt).toContain('Amounts are in cents.');
  expect(task('2.3').prompt).not.toContain('no agent of its own');
});

test('only tests written first are expected to fail', () => {
  expect(task('1').prompt).toContain('expected to fail');
  expect(task('3').prompt).not.toContain('expected to fail');
});

test('an unindented code block belongs to the box above it', () => {
  expect(task('3').prompt).toContain('Chapter one');
});
