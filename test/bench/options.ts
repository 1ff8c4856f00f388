/** The benchmark's command line. */
import { Argument, Command, InvalidArgumentError, Option } from 'commander';
import { wholeNumber } from '../../src/cli/verb.js';
import { DEFAULT_HEAP } from './heap-flags.js';
import { KINDS } from './workload.js';

export interface Options {
  kind: keyof typeof KINDS;
  objects: number;
  members: number;
  size: number;
  runs: number;
  samples: number;
  roundTrip: number;
  churn: number;
  heap: number;
  overrides?: boolean;
  profile?: string;
  bound?: boolean;
  trace?: boolean;
  json?: boolean;
}

function positive(text: string) {
  if (wholeNumber(text) === 0) throw new InvalidArgumentError('It must be at least 1.');
  return Number(text);
}

export function parseOptions(scenarios: Record<string, { summary: string }>) {
  const list = Object.entries(scenarios).map(([name, { summary }]) => `  ${name.padEnd(12)}${summary}`);
  const command = new Command('npm run bench --')
    .description(`Measures fedsync with default settings, on a new local fleet for each run.\n\n${list.join('\n')}`)
    .addArgument(new Argument('[scenario]').choices(Object.keys(scenarios)).default('throughput'))
    .addOption(new Option('--kind <kind>', 'what to federate').choices(Object.keys(KINDS)).default('configmap'))
    .option('--objects <count>', 'federated objects, each placed on every member', positive, 500)
    .option('--members <count>', 'member clusters', positive, 5)
    .option('--size <bytes>', "each object's payload", wholeNumber, 1000)
    .option('--runs <count>', 'each figure is the median of this many runs', positive, 3)
    .option('--samples <count>', 'single edits behind each latency', positive, 40)
    .option('--round-trip <ms>', 'the delay in the distance scenario', positive, 80)
    .option('--churn <seconds>', 'how long the scale scenario keeps replacing its objects', wholeNumber, 0)
    .option('--overrides', "put each member's name into its copies, so that no two are alike")
    .option('--heap <MiB>', "the controller's heap limit, by default the chart's", positive, DEFAULT_HEAP)
    .option('--profile <directory>', 'where each controller process writes a CPU profile')
    .option('--bound', 'also time a bare client that writes federated objects and their finalizers')
    .option('--trace', 'split the time of single edits and drift repairs into stages')
    .option('--json', "print every run's figures as JSON")
    .parse();
  return { scenario: command.processedArgs[0] as string, options: command.opts<Options>() };
}
