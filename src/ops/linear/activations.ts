/** The functions that follow a linear layer, with PyTorch's meanings. */
import { library } from 'isokernel';
import type { Precision } from './parts.ts';

export const ACTIVATIONS = ['none', 'relu', 'gelu', 'geluTanh', 'silu', 'sigmoid', 'tanh'] as const;

/** One of PyTorch's by name, or any function in the kernel language. `gelu` is the exact one. */
export type Activation = (typeof ACTIVATIONS)[number] | ((value: number) => number);

export function sigmoid(x: number): number {
  return 1 / (1 + Math.exp(-x));
}

function horner(x: number, coefficients: readonly number[]): number {
  let sum = 0;
  for (const coefficient of coefficients) sum = sum * x + coefficient;
  return sum;
}

/**
 * The chance that a standard normal exceeds `x`, which is zero or more. It is `exp(-x^2 / 2) t P(t - 1/2)` for
 * `t = 1 / (1 + x / 4)`, and each `P` is a Chebyshev fit: within 2e-8 in f32, and 2e-15 in f64.
 */
function normalTail(x: number, precision: Precision): number {
  const t = 1 / (1 + 0.25 * x);
  const coefficients =
    precision === 'f32'
      ? [
          0.028784735970975923, -0.05236915366730187, -0.058703554004740456, 0.06076717053400146,
          0.2417304169130905, 0.37301960921218397, 0.3871350545502669, 0.3039485993250976,
          0.18882128953992797,
        ]
      : [
          -0.0027635474386107396, 0.0035732288270915458, 0.0037068750112272133, -0.007873567918846469,
          -0.0024684716248105274, 0.012036862990511977, 0.0007238313003930884, -0.017984919301147945,
          -0.00048791661074878105, 0.029579578110810047, 0.008534010131013021, -0.052186169880083996,
          -0.055675077033004665, 0.060321511339578394, 0.24158629954639152, 0.37304371592249397,
          0.3871374007423644, 0.30394832098593966, 0.18882128260393766,
        ];
  return Math.exp(-0.5 * x * x) * t * horner(t - 0.5, coefficients);
}

export function activate(activation: Activation, x: number, precision: Precision): number {
  if (typeof activation === 'function') return activation(x);
  if (activation === 'gelu') {
    const tail = normalTail(Math.abs(x), precision);
    return x * (x < 0 ? tail : 1 - tail);
  }
  // (1 + tanh u) / 2 is the sigmoid of 2u.
  if (activation === 'geluTanh') return x * sigmoid(Math.sqrt(8 / Math.PI) * x * (1 + 0.044715 * x * x));
  if (activation === 'relu') return x < 0 ? 0 : x;
  if (activation === 'silu') return x * sigmoid(x);
  if (activation === 'sigmoid') return sigmoid(x);
  return activation === 'tanh' ? Math.tanh(x) : x;
}

library(() => ({ sigmoid, horner, normalTail, activate }));
