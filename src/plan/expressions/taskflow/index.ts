import { compare, isTrue } from './conditions.ts';
import { misfit } from './contract.ts';
import { contextFiles, folderInside } from './files.ts';
import { listIn } from './json.ts';
import { merge, sources, variants, winner, withSpawned } from './merging.ts';
import { reflexion } from './reflexion.ts';
import { codeIn, decide, score } from './scoring.ts';
import { mayRetry, resolve, type Step, textOf } from './steps.ts';
import { approval, blocker, flowResult } from './verdicts.ts';

function items(text: string, most: number | null): unknown[] {
  const list = listIn(text);
  if (!list) throw new Error(`\`over\` must give a JSON array, but it gives ${JSON.stringify(text.slice(0, 80))}`);
  return list.slice(0, most ?? undefined);
}

/** Where taskflow's meaning is not the native one. docs/taskflow.md describes each. */
export const TASKFLOW_FUNCTIONS = {
  taskflowText: { call: textOf },
  taskflowValue: { call: (source: unknown, placeholder: string) => resolve(source, placeholder) ?? null },
  taskflowTrue: { call: isTrue },
  taskflowCompare: { call: compare },
  taskflowRetry: { call: mayRetry },
  taskflowMisfit: { call: misfit },
  taskflowResult: { call: flowResult },
  taskflowPassed: { call: (gates: Step[]) => !blocker(gates) },
  taskflowApproval: { call: approval },
  taskflowScore: { call: score },
  taskflowDecide: { call: decide },
  taskflowCode: { call: codeIn },
  taskflowItems: { call: items },
  taskflowMerge: { call: merge },
  taskflowSources: { call: sources },
  taskflowVariants: { call: variants },
  taskflowWinner: { call: winner },
  taskflowReflexion: { call: reflexion },
  taskflowSpawned: { call: withSpawned },
  taskflowContext: { call: contextFiles, isLocal: true },
  taskflowFolder: { call: folderInside, isLocal: true },
};
