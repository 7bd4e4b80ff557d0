import { useState } from 'react';
import { Mark } from '../parts/status.tsx';
import { linkTo, type Route } from '../route.ts';
import type { BoardNode } from '../types.ts';
import { titleOf } from '../words.ts';

const PAGE = 100;
const STUCK = ['waiting', 'blocked', 'failed', 'parked'];

const FILTERS: Record<string, (node: BoardNode) => boolean> = {
  All: () => true,
  'At work': ({ status }) => status === 'running',
  Stuck: ({ status }) => STUCK.includes(status),
  'To do': ({ status }) => status === 'pending' || status === 'ready',
  Done: ({ status }) => status === 'done',
  Dropped: ({ isDropped = false }) => isDropped,
};

export interface Search {
  words: string;
  filter: string;
}

export const NO_SEARCH: Search = { words: '', filter: 'All' };

export function found(nodes: BoardNode[], { words, filter }: Search): BoardNode[] {
  const wanted = words.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = ({ id, title }: BoardNode) => wanted.every((word) => `${id} ${title}`.toLowerCase().includes(word));
  const isListed = ({ isGone, isDropped, isOwn, kind, status }: BoardNode) =>
    isOwn ? !isGone && kind === 'task' && STUCK.includes(status) : !isGone || isDropped;
  return inTreeOrder(nodes).filter((node) => isListed(node) && FILTERS[filter]?.(node) && matches(node));
}

/** Each task after its group. */
function inTreeOrder(nodes: BoardNode[]): BoardNode[] {
  const children = new Map<string | undefined, BoardNode[]>();
  for (const node of nodes) if (!children.get(node.parent)?.push(node)) children.set(node.parent, [node]);
  const inside = (id?: string): BoardNode[] => children.get(id)?.flatMap((node) => [node, ...inside(node.id)]) ?? [];
  return inside();
}

interface Props {
  nodes: BoardNode[];
  search: Search;
  route: Route;
  onSearch(search: Search): void;
}

/** The tasks as a list, which is also the way through a run by keyboard. */
export function Finder({ nodes, search, route, onSearch }: Props) {
  const [most, setMost] = useState(PAGE);
  return (
    <section className="finder" aria-label="Tasks">
      <div className="search">
        <input
          type="search"
          aria-label="Search tasks"
          placeholder="Search tasks"
          value={search.words}
          onChange={({ target }) => onSearch({ ...search, words: target.value })}
        />
        <select
          aria-label="Filter by status"
          value={search.filter}
          onChange={({ target }) => onSearch({ ...search, filter: target.value })}
        >
          {Object.keys(FILTERS).map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </div>
      <ul>
        {nodes.slice(0, most).map((node) => (
          <li key={node.id}>
            <a href={linkTo({ ...route, task: node.id })} aria-current={node.id === route.task ? 'true' : undefined}>
              <Mark status={node.status} />
              <strong>{node.id}</strong>
              <span>{node.isDropped ? 'dropped' : titleOf(node)}</span>
            </a>
          </li>
        ))}
        {nodes.length === 0 && <li className="more">No task matches.</li>}
        {nodes.length > most && (
          <li className="more">
            <button
              type="button"
              onClick={() => setMost(most + 4 * PAGE)}
            >{`Show more of ${nodes.length.toLocaleString('en')}`}</button>
          </li>
        )}
      </ul>
    </section>
  );
}
