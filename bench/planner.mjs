// Slipway's schedules against those that interlock's planner recorded. Usage: node bench/planner.mjs FOLDER
import { resolve } from 'node:path';
import { geometricMean, plansIn, simulated, violations } from './schedules.mjs';

const [folder] = process.argv.slice(2);
if (!folder) throw new Error('Name a folder of interlock task lists with `seconds` and `reference`.');
const plans = plansIn(resolve(folder));

for (const order of ['sections', 'needs']) {
  const ratios = plans.map((plan) => {
    const forecast = simulated(plan, order);
    for (const rule of violations(plan, forecast, order)) {
      console.error(`${plan.name}, --order ${order}: it is not so that ${rule}`);
      process.exitCode = 1;
    }
    return { time: forecast.makespan / plan.reference.makespan, agents: forecast.agents / plan.reference.agents };
  });
  const figures = ['time', 'agents'].map((measure) => {
    const each = ratios.map((one) => one[measure]);
    const [mean, best, worst] = [geometricMean(each), Math.min(...each), Math.max(...each)].map((n) => n.toFixed(3));
    return `${measure} ${mean} (${best} to ${worst})`;
  });
  console.log(`--order ${order}, ${plans.length} plans: ${figures.join(', ')}`);
}
