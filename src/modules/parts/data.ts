export * from '../data.ts';
export * from '../index.ts';
