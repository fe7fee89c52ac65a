/** Reading users' files of events, and sorting them. Internal. */
@NullMarked
package dev.freshet.offline;

import org.jspecify.annotations.NullMarked;
