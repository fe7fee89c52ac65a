package dev.freshet.api;

/** A definition that cannot work. The message names it and the cause. */
public final class DefinitionException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Creates one about a subject such as {@code source 'payments'}. */
    public DefinitionException(String subject, String cause) {
        super(subject + ": " + cause);
    }
}
