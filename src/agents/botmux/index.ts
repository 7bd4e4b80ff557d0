import { writeFileSync } from 'node:fs';
import type { Protocol } from '../protocol.ts';
import { readDelivery } from './delivery.ts';
import { goalText } from './goal.ts';
import { writeInputs } from './inputs.ts';
import { nodeId, openSite } from './site.ts';

/** The contract between botmux v3 and its workers. */
export const botmux: Protocol = (assignment) => {
  const { site, earlier } = openSite(assignment);
  const brief = goalText(assignment, site);
  writeFileSync(site.goal, brief);
  writeInputs(assignment, site, earlier);
  const plain = `Read ${site.goal} and do what it says. You have finished once you have written ${site.manifest}`;
  return {
    brief,
    prompt: { command: `/goal ${plain}`, plain },
    env: {
      BOTMUX_GOAL_PATH: site.goal,
      BOTMUX_GOAL_INPUTS_PATH: site.inputs,
      BOTMUX_GOAL_OUTPUT_DIR: site.work,
      BOTMUX_GOAL_MANIFEST_PATH: site.manifest,
      BOTMUX_GOAL_ATTEMPT_DIR: site.folder,
      BOTMUX_V3_GOAL: '1',
      BOTMUX_WORKFLOW: '1',
      BOTMUX_WORKFLOW_RUN_ID: assignment.plan,
      BOTMUX_WORKFLOW_NODE_ID: nodeId(assignment),
      BOTMUX_WORKFLOW_PTY_LOG_PATH: site.log,
    },
    folder: site.folder,
    log: site.log,
    ending: { lastFile: site.manifest, signal: 'SIGINT' },
    read: () => readDelivery(site, assignment),
  };
};
