/** The size of the state and of its changelogs. */
@NullMarked
package dev.freshet.benchmarks.storage;

import org.jspecify.annotations.NullMarked;
