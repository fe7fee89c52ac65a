/** Training sets. Internal. */
@NullMarked
package dev.freshet.offline.training;

import org.jspecify.annotations.NullMarked;
