import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

// Time limits only catch hangs: tests wait on events.
const limits = { testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: [
      {
        test: {
          ...limits,
          name: 'main',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{corpus,real-agents,install,browser,machines}/**'],
        },
      },
      // Other people's task lists, from a folder beside the checkout.
      { test: { ...limits, name: 'corpus', include: ['test/corpus/*.test.ts'] } },
      // The agent programs from npm, against a scripted model.
      { test: { ...limits, name: 'real-agents', include: ['test/real-agents/*.test.ts'] } },
      // The dashboard in Chromium, which has to be on the PATH.
      { test: { ...limits, name: 'browser', include: ['test/browser/*.test.ts'] } },
      // Workers on a Temporal server. `temporal` has to be on the PATH.
      { test: { ...limits, name: 'machines', include: ['test/machines/*.test.ts'] } },
      // The packed package and a git URL, installed elsewhere.
      { test: { ...limits, name: 'install', include: ['test/install/*.test.ts'] } },
    ],
  },
});
