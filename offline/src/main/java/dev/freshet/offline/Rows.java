package dev.freshet.offline;

/** Takes the rows of a file, in order. A line is that at which the row starts. */
public interface Rows {
    /** A row as a JSON object, not yet checked. */
    void accept(long line, byte[] json);

    /** A row that could not even be turned into JSON. */
    void refuse(long line, String text, String reason);
}
