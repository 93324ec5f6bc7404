/** Kernels in the styles of everyday programs, all written before any was timed. None may be reshaped to suit the compiler. */
import type { Case } from '../case.ts';
import { data } from './everyday/data.ts';
import { media } from './everyday/media.ts';
import { science } from './everyday/science.ts';

export const everyday: readonly Case[] = [...science, ...media, ...data];
