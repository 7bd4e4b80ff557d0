import type { Epic } from './index.ts';
import type { Story } from './story.ts';

/** How an epic's stories depend on each other. Nothing here recurses. */
export class Dependencies {
  readonly #needs = new Map<Story, Story[]>();
  readonly #dependents = new Map<Story, Story[]>();
  /** Each story after all that it needs. What is on or behind a cycle is left out. */
  readonly #ordered: Set<Story>;
  readonly #chains = new Map<Story, number>();

  constructor({ repo, stories }: Pick<Epic, 'repo' | 'stories'>) {
    const byNumber = new Map(stories.map((story) => [story.number, story]));
    for (const story of stories) this.#dependents.set(story, []);
    for (const story of stories) {
      const needs = story.needs.flatMap((need) => (need.repo === repo && byNumber.get(need.number)) || []);
      this.#needs.set(story, needs);
      for (const needed of needs) this.#dependents.get(needed)?.push(story);
    }
    this.#ordered = new Set(stories.filter((story) => this.#needs.get(story)?.length === 0));
    for (const story of this.#ordered) {
      for (const next of this.#dependents.get(story) ?? [])
        if (this.#needs.get(next)?.every((needed) => this.#ordered.has(needed))) this.#ordered.add(next);
    }
    for (const story of [...this.#ordered].reverse())
      this.#chains.set(story, 1 + Math.max(0, ...this.#waitingFor(story).map((next) => this.#chains.get(next) ?? 0)));
  }

  /** One cycle, in which each story needs the next and the last needs the first, or else nothing. */
  get cycle(): Story[] {
    const caught = (stories: Iterable<Story> = []) => [...stories].find((story) => !this.#ordered.has(story));
    const path: Story[] = [];
    let story = caught(this.#needs.keys());
    for (; story && !path.includes(story); story = caught(this.#needs.get(story))) path.push(story);
    return story ? path.slice(path.indexOf(story)) : [];
  }

  /** First the story with the longest chain behind it, then the one that holds up the most. */
  readonly byUrgency = (a: Story, b: Story): number =>
    (this.#chains.get(b) ?? 0) - (this.#chains.get(a) ?? 0) ||
    this.#waitingFor(b).length - this.#waitingFor(a).length ||
    a.number - b.number;

  #waitingFor(story: Story): Story[] {
    return (this.#dependents.get(story) ?? []).filter(({ stage }) => stage !== 'done');
  }
}
