/** What a timeline costs as it grows. */
@NullMarked
package dev.freshet.benchmarks.store;

import org.jspecify.annotations.NullMarked;
