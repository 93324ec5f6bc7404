/** How many elements of each row a tile holds: enough for most rows that are reused, and else few enough to stay cached. */
export const STRIP = { reused: 64, passing: 32 };
