interface Member<T> {
  readonly item: T;
  place: number;
}

/** A binary heap that can remove any member, and be read in order without being changed. */
export class Heap<T> {
  readonly #places: Member<T>[] = [];
  readonly #members = new Map<T, Member<T>>();
  readonly #precedes: (a: T, b: T) => boolean;

  constructor(precedes: (a: T, b: T) => boolean) {
    this.#precedes = precedes;
  }

  get size(): number {
    return this.#places.length;
  }

  get first(): T | undefined {
    return this.#places[0]?.item;
  }

  has(item: T): boolean {
    return this.#members.has(item);
  }

  add(item: T): void {
    const member = { item, place: this.size };
    this.#members.set(item, member);
    this.#put(member, this.#rise(item, member.place));
  }

  delete(item: T): boolean {
    const member = this.#members.get(item);
    if (!member) return false;
    this.#members.delete(item);
    const last = this.#places.pop() as Member<T>;
    if (last !== member) this.#put(last, this.#sink(last.item, this.#rise(last.item, member.place)));
    return true;
  }

  /** Costs time for the members that are read, not for the rest. */
  *[Symbol.iterator](): Generator<T> {
    const frontier = new Heap<number>((a, b) => this.#precedes(this.#at(a).item, this.#at(b).item));
    for (let place = this.size > 0 ? 0 : undefined; place !== undefined; place = frontier.first) {
      yield this.#at(place).item;
      frontier.delete(place);
      for (const child of [2 * place + 1, 2 * place + 2]) if (child < this.size) frontier.add(child);
    }
  }

  #at(place: number): Member<T> {
    return this.#places[place] as Member<T>;
  }

  #put(member: Member<T>, place: number): void {
    this.#places[place] = member;
    member.place = place;
  }

  /** Like `#sink`, it moves others out of the way, and gives the place that is left for the item. */
  #rise(item: T, from: number): number {
    let place = from;
    while (place > 0) {
      const parent = this.#at((place - 1) >> 1);
      if (!this.#precedes(item, parent.item)) break;
      this.#put(parent, place);
      place = (place - 1) >> 1;
    }
    return place;
  }

  #sink(item: T, from: number): number {
    let place = from;
    for (let child = 2 * place + 1; child < this.size; child = 2 * place + 1) {
      if (child + 1 < this.size && this.#precedes(this.#at(child + 1).item, this.#at(child).item)) child++;
      if (!this.#precedes(this.#at(child).item, item)) break;
      this.#put(this.#at(child), place);
      place = child;
    }
    return place;
  }
}
