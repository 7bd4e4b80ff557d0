const WIDTHS = { chain: 1, layers: 8 };

/** Each task's id, and the ids of the whole layer before it. */
export function graphOf(shape, size) {
  const width = WIDTHS[shape];
  return Array.from({ length: size }, (_, index) => {
    const first = (Math.floor(index / width) - 1) * width;
    return [`t${index}`, first < 0 ? [] : Array.from({ length: width }, (_, place) => `t${first + place}`)];
  });
}

export function tasksOf(shape, size) {
  if (shape === 'for-each')
    return { all: { forEach: Array.from({ length: size }, (_, index) => index), do: { prompt: 'Do ${{ item }}' } } };
  return Object.fromEntries(graphOf(shape, size).map(([id, needs]) => [id, { prompt: `Do ${id}`, needs }]));
}
