/** A binary heap that can remove any member, and be read in order without being changed. */
export class Heap<T> {
  readonly #items: T[] = [];
  readonly #places = new Map<T, number>();
  readonly #precedes: (a: T, b: T) => boolean;

  constructor(precedes: (a: T, b: T) => boolean) {
    this.#precedes = precedes;
  }

  get size(): number {
    return this.#items.length;
  }

  get first(): T | undefined {
    return this.#items[0];
  }

  has(item: T): boolean {
    return this.#places.has(item);
  }

  add(item: T): void {
    this.#sink(item, this.#rise(item, this.#items.length));
  }

  delete(item: T): boolean {
    const place = this.#places.get(item);
    if (place === undefined) return false;
    this.#places.delete(item);
    const last = this.#items.pop() as T;
    if (last !== item) this.#sink(last, this.#rise(last, place));
    return true;
  }

  /** Costs time for the members that are read, not for the rest. */
  *[Symbol.iterator](): Generator<T> {
    const frontier = new Heap<number>((a, b) => this.#precedes(this.#at(a), this.#at(b)));
    for (let place = this.size > 0 ? 0 : undefined; place !== undefined; place = frontier.first) {
      yield this.#at(place);
      frontier.delete(place);
      for (const child of [2 * place + 1, 2 * place + 2]) if (child < this.size) frontier.add(child);
    }
  }

  #at(place: number): T {
    return this.#items[place] as T;
  }

  #put(item: T, place: number): void {
    this.#items[place] = item;
    this.#places.set(item, place);
  }

  #rise(item: T, from: number): number {
    let place = from;
    for (
      let parent = (place - 1) >> 1;
      place > 0 && this.#precedes(item, this.#at(parent));
      parent = (place - 1) >> 1
    ) {
      this.#put(this.#at(parent), place);
      place = parent;
    }
    return place;
  }

  #sink(item: T, from: number): void {
    let place = from;
    for (let child = 2 * place + 1; child < this.size; child = 2 * place + 1) {
      if (child + 1 < this.size && this.#precedes(this.#at(child + 1), this.#at(child))) child++;
      if (!this.#precedes(this.#at(child), item)) break;
      this.#put(this.#at(child), place);
      place = child;
    }
    this.#put(item, place);
  }
}
