/** What a stored expectation asks for, in words. */
import { ELEMENTS } from '../ir/types.ts';
import { type StoredExpectation, valueOf } from '../modules/manifest.ts';
import { describeValue } from '../modules/signature.ts';

const RENAMED = ' (if a bundler renamed the class, give it in the option `classes`)';

export function wantedBy(expects: StoredExpectation): string {
  switch (expects.kind) {
    case 'is':
      return describeValue(valueOf(expects.value));
    case 'function':
      return `${expects.text ? 'the function that was built in, or ' : ''}undefined, as the function is built in`;
    case 'inherited':
      return 'the method of its class';
    case 'object': {
      const { class: of, keys } = expects;
      const kind = !of ? '' : 'name' in of ? ` of class ${of.name}${RENAMED}` : ` of type ${of.value}`;
      return `an object${kind}${keys ? ` with just the fields ${keys.join(', ')}` : ''}`;
    }
    case 'list':
      return `a list of ${expects.length}`;
    case 'array': {
      const { type, rank } = expects;
      const typed = rank === 1 && type in ELEMENTS ? `a ${ELEMENTS[type as 'f32'].array} or ` : '';
      return `${typed}a device array of ${type} with ${rank} extent${rank === 1 ? '' : 's'}`;
    }
    case 'numbers':
      return `a number[]${expects.sparse ? ' with unset elements' : ''}`;
    case 'rows':
      return `a list of ${expects.element === 'plain' ? 'number[]' : ELEMENTS[expects.element].array}`;
    case 'records':
    case 'instances':
      return `a ${expects.kind === 'instances' ? 'list' : `device ${expects.grows ? 'list' : 'array'}`} of ${expects.schema.name}, with the fields and the layout of the sample${expects.schema.classes.some(Boolean) ? RENAMED : ''}`;
    case 'objects':
      return 'a list of objects';
    case 'field':
      return `the field \`${expects.schema.name}\` of a tree with the sample's layout${expects.schema.classes.some(Boolean) ? RENAMED : ''}`;
    default:
      return `a ${expects.kind === 'again' ? 'list' : expects.kind}`;
  }
}
