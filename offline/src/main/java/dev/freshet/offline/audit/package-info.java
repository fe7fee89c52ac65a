/** Comparing logged features with what the events give now. Internal. */
@NullMarked
package dev.freshet.offline.audit;

import org.jspecify.annotations.NullMarked;
