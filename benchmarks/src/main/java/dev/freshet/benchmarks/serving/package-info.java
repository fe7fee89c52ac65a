/** Reads and Score calls. */
@NullMarked
package dev.freshet.benchmarks.serving;

import org.jspecify.annotations.NullMarked;
