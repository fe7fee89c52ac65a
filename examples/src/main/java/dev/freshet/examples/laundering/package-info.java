/** Transfers between accounts, and the links that they make. */
@NullMarked
package dev.freshet.examples.laundering;

import org.jspecify.annotations.NullMarked;
