import { readFileSync } from 'node:fs';

// A program's events change from version to version, so a value of the wrong shape reads as an empty one.

export type Fields = Record<string, unknown>;

export const asFields = (value: unknown): Fields => (typeof value === 'object' && value ? (value as Fields) : {});
export const asList = (value: unknown): Fields[] => (Array.isArray(value) ? value.map(asFields) : []);
export const asText = (value: unknown): string => (typeof value === 'string' ? value : '');
export const asNumber = (value: unknown): number => (typeof value === 'number' ? value : 0);

export function parseFields(json: string): Fields {
  try {
    return asFields(JSON.parse(json));
  } catch {
    return {};
  }
}

/** So does a file of its settings that cannot be read. */
export function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}
