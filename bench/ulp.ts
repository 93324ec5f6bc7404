/** Prints the worst error of each maths function, in ulp. Arguments: a number of points, and a device's name. */
import { openDevice } from 'isokernel';
import { measure, PRECISIONS, SUBJECTS } from '../test/std/ulp.ts';

const [count = '2000000', name = 'cpu'] = process.argv.slice(2);
const device = await openDevice(name as Parameters<typeof openDevice>[0]);

function printRow(cells: readonly string[]): void {
  console.log(`| ${cells.map((cell) => cell.padEnd(10)).join(' | ')} |`);
}

console.log(`Worst error in ulp on ${name}, over ${count} points and the special values.`);
console.log("The reference is JavaScript's Math, so the f64 figures are whole and include its own error.\n");
printRow(['Function', ...PRECISIONS]);
printRow(['---', ...PRECISIONS.map(() => '---')]);
for (const [label, subject] of Object.entries(SUBJECTS)) {
  const errors = PRECISIONS.map((precision) => measure(device, precision, subject, Number(count)).ulp);
  printRow([`\`${label}\``, ...errors.map((ulp) => ulp.toFixed(2))]);
}
