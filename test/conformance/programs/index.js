/**
 * Every kernel that must agree with JavaScript, by name. A case is `{ fn, args, tol?, whole?, options?, f64? }`: `args` builds
 * fresh arguments, `tol` and `whole` are the leniency of `compare.js`, and `options` go to `kernel`. `f64` marks
 * a case that computes with such fractions.
 *
 * A case is race-free, and no branch, index or integer store in it depends on how a float was rounded.
 */
import { cases as accumulations } from '../rules/accumulations.js';
import { cases as passing } from '../rules/arguments.js';
import { cases as inactiveLanes } from '../rules/inactive-lanes.js';
import { cases as loops } from '../rules/loops.js';
import { cases as numbers } from '../rules/numbers.js';
import { cases as pitfalls } from '../rules/pitfalls.js';
import { cases as reductions } from '../rules/reductions.js';
import { cases as statements } from '../rules/statements.js';
import { cases as audio } from './audio.js';
import { cases as bits } from './bits.js';
import { cases as codecs } from './codecs.js';
import { cases as decompositions } from './decompositions.js';
import { cases as dynamicProgramming } from './dynamic-programming.js';
import { cases as everyday } from './everyday.js';
import { cases as geometry } from './geometry.js';
import { cases as graphs } from './graphs.js';
import { cases as grids } from './grids.js';
import { cases as hashes } from './hashes.js';
import { cases as idioms } from './idioms.js';
import { cases as images } from './images.js';
import { cases as integrators } from './integrators.js';
import { cases as lanes } from './lanes.js';
import { cases as linearAlgebra } from './linear-algebra.js';
import { cases as medley } from './medley.js';
import { cases as rows } from './rows.js';
import { cases as sorting } from './sorting.js';
import { cases as stages } from './stages.js';
import { cases as tables } from './tables.js';
import { cases as trees } from './trees.js';
import { cases as vectors } from './vectors.js';
import { cases as walks } from './walks.js';
import { cases as workgroups } from './workgroups.js';

/** Real programs, by field. */
const programs = {
  audio,
  bits,
  codecs,
  decompositions,
  dynamicProgramming,
  everyday,
  geometry,
  graphs,
  grids,
  hashes,
  idioms,
  images,
  integrators,
  lanes,
  linearAlgebra,
  medley,
  rows,
  sorting,
  stages,
  tables,
  trees,
  vectors,
  walks,
  workgroups,
};

/** Short kernels that each pin a rule of the language. */
const rules = { accumulations, passing, inactiveLanes, loops, numbers, pitfalls, reductions, statements };

export const cases = Object.fromEntries(
  Object.entries({ ...rules, ...programs }).flatMap(([topic, some]) =>
    Object.entries(some).map(([name, one]) => [`${topic}: ${name}`, one]),
  ),
);
