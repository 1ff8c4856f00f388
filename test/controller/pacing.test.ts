import { expect, test } from 'vitest';
import { Burst } from '../../src/controller/burst.js';
import { Edits } from '../../src/controller/edits.js';
import { Chance } from '../simulation/chance.js';
import { VirtualClock } from '../simulation/virtual-clock.js';

const parent = (namespace, generation) => ({ metadata: { namespace, generation } });

test('an edit stands out from a burst of another sort or namespace, and is lone once the burst is over', () => {
  const edits = new Edits();
  for (let at = 0; at < 1000; at += 5) edits.note(parent('shop', 1), at);
  expect(edits.note(parent('shop', 1), 1000)).toMatchObject({ isLone: false, standsOut: false });
  expect(edits.note(parent('shop', 2), 1000)).toMatchObject({ isLone: false, standsOut: true });
  expect(edits.note(parent('bank', 1), 1000)).toMatchObject({ isLone: false, standsOut: true });
  expect(edits.note(parent('shop', 1), 1600)).toMatchObject({ isLone: true, standsOut: true });
});

test('status trickles during a burst, and flows right after it or when it never ends', async () => {
  const clock = new VirtualClock(new Chance('burst'));
  const burst = new Burst(clock);
  const writeFor = async (milliseconds) => {
    for (let passed = 0; passed < milliseconds; passed += 10) await (burst.noteCopyWritten(), clock.advance(10));
  };
  await writeFor(1000);
  let turns = 0;
  void burst.giveWay().then(() => turns++);
  await writeFor(400);
  expect([burst.statusWidth, turns]).toEqual([1, 0]);
  await writeFor(200);
  expect(turns).toBe(1);
  await clock.advance(200);
  expect(burst.statusWidth).toBe(16);
  await writeFor(61_000);
  expect(burst.statusWidth).toBe(16);
});
