import {
  Background,
  Controls,
  type Node,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  useViewportStore,
} from '@xyflow/react';
import { useEffect, useMemo, useRef, useState } from 'react';
import { linkTo, type Route } from '../route.ts';
import type { Board, BoardNode } from '../types.ts';
import { shortId } from '../words.ts';
import { CARDS, type CardData } from './cards.tsx';
import { Finder, found, NO_SEARCH } from './finder.tsx';
import { type Box, layOut } from './layout.ts';
import { type Item, lineageOf, shapeOf, treeOf } from './tree.ts';
import { edgeOf, WAYS } from './ways.tsx';

/** In a run of more tasks than this, groups start folded. */
const MOST_UNFOLDED = 60;
/** Smaller than this, a card cannot be read, so the view starts on a part of the graph. */
const LEAST_FIT = 0.55;
const MARGIN = 28;

export function Graph({ board, route }: { board: Board; route: Route }) {
  const [search, setSearch] = useState(NO_SEARCH);
  const matches = useMemo(() => found(board.nodes, search), [board.nodes, search]);
  const isSearching = search.words.trim() !== '' || search.filter !== NO_SEARCH.filter;
  return (
    <>
      <Finder nodes={matches} search={search} route={route} onSearch={setSearch} />
      <section className="graph" aria-label="Graph">
        <ReactFlowProvider>
          <Canvas board={board} route={route} matches={isSearching ? matches : undefined} />
        </ReactFlowProvider>
      </section>
    </>
  );
}

function Canvas({ board, route, matches }: { board: Board; route: Route; matches?: BoardNode[] }) {
  const shape = useMemo(() => shapeOf(board.nodes), [board.nodes]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a change of status needs no new layout.
  const { root, items } = useMemo(() => treeOf(board.nodes), [shape]);
  const [toggled, setToggled] = useState(new Map<string, { isOpen: boolean; beside?: string }>());
  const [showsPath, setShowsPath] = useState(true);
  const chosen = items.get(route.task ?? '');
  const { boxes, ways } = useMemo(() => {
    const around = lineageOf(chosen?.parent);
    const startsOpen = (item: Item) =>
      item.id !== undefined && (root.leaves.length <= MOST_UNFOLDED || item.parent?.children.length === 1);
    return layOut(root, (item) => {
      const wish = toggled.get(item.key);
      // The groups around the chosen task open, unless they were folded after it was chosen.
      return (around.includes(item) && wish?.beside !== chosen?.id) || (wish?.isOpen ?? startsOpen(item));
    });
  }, [root, toggled, chosen]);
  const onMove = useFraming(boxes, chosen, board);

  const byId = new Map(board.nodes.map((node) => [node.id, node]));
  const path = showsPath ? board.criticalPath : [];
  const onPath = new Set(path.flatMap((id) => lineageOf(items.get(id))));
  const isFound = matches && new Set(matches.flatMap(({ id }) => lineageOf(items.get(id))));
  const nodes = boxes.map(({ item, isOpen, x, y, width, height }): Node<CardData> => {
    const node = byId.get(item.id ?? '');
    const counts: Record<string, number> = {};
    for (const { status = 'pending' } of item.leaves.map((id) => byId.get(id) ?? { status: undefined }))
      counts[status] = (counts[status] ?? 0) + 1;
    const marks = [
      onPath.has(item) && !isOpen && 'critical',
      item === chosen && 'chosen',
      isFound && !isFound.has(item) && 'dimmed',
    ];
    return {
      ...{ id: item.key, position: { x, y }, width, height, measured: { width, height } },
      type: item.children.length > 0 ? 'holder' : 'task',
      parentId: item.parent === root ? undefined : item.parent?.key,
      data: {
        ...{ node, counts, isOpen },
        name: node ? (node.isOwn ? node.title : shortId(node)) : rangeOf(item, byId),
        link: node && linkTo({ ...route, task: node.id }),
        rounds: node?.construct === 'loop' ? item.children.length : undefined,
        marks: marks.filter(Boolean).join(' '),
        toggle: () => setToggled(new Map(toggled).set(item.key, { isOpen: !isOpen, beside: chosen?.id })),
      },
    };
  });
  const edges = ways.map((way) => edgeOf(way, onPath.has(way.from) && onPath.has(way.to), byId));

  return (
    <ReactFlow
      {...{ nodes, edges }}
      nodeTypes={CARDS}
      edgeTypes={WAYS}
      minZoom={0.1}
      maxZoom={1.5}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      // Without a handler, the cards would take no clicks.
      onNodeClick={() => {}}
      elementsSelectable={false}
      onMoveStart={onMove}
      attributionPosition="bottom-right"
    >
      <Background gap={20} />
      <Controls showInteractive={false} position="bottom-left" />
      <Panel position="top-right">
        <label className="flag legend">
          <input type="checkbox" checked={showsPath} onChange={({ target }) => setShowsPath(target.checked)} />
          Critical path
        </label>
      </Panel>
    </ReactFlow>
  );
}

/** A bundle is named after its first and last task. */
function rangeOf({ leaves }: Item, byId: Map<string, BoardNode>): string {
  const ends = [leaves.find((id) => !byId.get(id)?.isOwn), leaves.findLast((id) => !byId.get(id)?.isOwn)];
  return ends
    .flatMap((id = leaves[0]) => byId.get(id ?? '') ?? [])
    .map(shortId)
    .join(' to ');
}

/** Keeps the graph in view until the user moves it, and brings a chosen task into view. It gives the handler of such a move. */
function useFraming(boxes: Box[], chosen: Item | undefined, { nodes }: Board) {
  const { setViewport, getViewport } = useReactFlow();
  const [width, height] = [useViewportStore((state) => state.width), useViewportStore((state) => state.height)];
  const wasMoved = useRef(false);
  const shown = useRef<Item['id']>(undefined);
  const busy = useRef<string>(undefined);
  busy.current = nodes.find(
    ({ status, kind }) => kind === 'task' && !['done', 'skipped', 'cancelled', 'pending'].includes(status),
  )?.id;

  useEffect(() => {
    const isNewlyChosen = chosen !== undefined && shown.current !== chosen.id;
    if (width === 0 || boxes.length === 0 || (wasMoved.current && !isNewlyChosen)) return;
    shown.current = chosen?.id;
    const top = boxes.filter(({ item }) => !item.parent?.parent);
    const whole = {
      width: Math.max(...top.map((box) => box.x + box.width)),
      height: Math.max(...top.map((box) => box.y + box.height)),
    };
    const fit = Math.min(1, (width - 2 * MARGIN) / whole.width, (height - 2 * MARGIN) / whole.height);
    const zoom = wasMoved.current ? getViewport().zoom : fit < LEAST_FIT ? Math.max(fit, 0.8) : fit;
    const focus =
      boxes.findLast(({ item }) =>
        chosen ? lineageOf(chosen).includes(item) : item.leaves.includes(busy.current ?? ''),
      ) ?? (top[0] as Box);
    const around = boxes.filter(({ item }) => lineageOf(focus.item).includes(item));
    /** Centres the whole if it fits, and otherwise the focus, as far as that leaves no side empty. */
    const offset = (room: number, size: number, middle: number) =>
      size * zoom <= room - 2 * MARGIN + 1
        ? (room - size * zoom) / 2
        : Math.min(MARGIN, Math.max(room - MARGIN - size * zoom, room / 2 - middle * zoom));
    setViewport({
      zoom,
      x: offset(
        width,
        whole.width,
        around.reduce((sum, box) => sum + box.x, focus.width / 2),
      ),
      y: offset(
        height,
        whole.height,
        around.reduce((sum, box) => sum + box.y, focus.height / 2),
      ),
    });
  }, [boxes, chosen, width, height, setViewport, getViewport]);

  return (event: unknown) => {
    wasMoved.current ||= Boolean(event);
  };
}
