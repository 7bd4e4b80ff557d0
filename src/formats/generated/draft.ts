/** The format of a planner whose answer is to be written down, and of the run that it is in. No plan file can name it. */
export const DRAFT = 'draft';

/** The checklist that a draft annotates. */
export interface List {
  file: string;
  text: string;
}
