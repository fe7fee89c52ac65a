/** The types of values, and their binary form. Internal. */
@Internal
@NullMarked
package dev.freshet.store.value;

import org.jspecify.annotations.NullMarked;
