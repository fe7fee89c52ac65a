/** One running instance, and the calls that it answers over any transport. Internal. */
@NullMarked
package dev.freshet.serving;

import org.jspecify.annotations.NullMarked;
