package dev.freshet.store.timeline;

import dev.freshet.store.aggregate.Accumulator;
import dev.freshet.store.aggregate.Count;
import dev.freshet.store.aggregate.Place;
import dev.freshet.store.value.ByteReader;
import dev.freshet.store.value.Cells;
import dev.freshet.store.value.Format;
import dev.freshet.store.value.Values;
import java.util.Arrays;

/**
 * Walks over the items of a stored node without copying them.
 *
 * <pre>
 * node = version, size of the links, link*, row*
 * row  = size, time, tie, cells
 * link = size, time and tie of the chunk's last row, time since its first row, level, chunk id, partials
 * </pre>
 *
 * A link stands for a chunk: a node of rows at level 0, and of links above that. Only a head has both. A partial that is too large is left empty, and a reader opens the chunk instead.
 */
final class Cursor implements Place {
    private final byte[] node;
    private final ByteReader in;
    private final int linksStart;
    private final int rowsStart;
    private int start;
    private int end;
    private int tieStart;
    private int tieEnd;
    private int cellsStart;

    /** The time of the item's last row. */
    long time;

    /** The time of the item's first row. */
    long firstTime;

    int level;
    long chunk;

    Cursor(byte[] node) {
        this.node = node;
        in = Format.reader(node);
        int linkBytes = in.readCount();
        linksStart = in.position();
        end = linksStart;
        rowsStart = end + linkBytes;
    }

    static boolean hasLinks(byte[] node) {
        return Format.reader(node).readCount() > 0;
    }

    boolean next() {
        start = end;
        if (start == node.length) {
            return false;
        }
        int size = in.moveTo(node, start).readCount();
        end = in.position() + size;
        time = in.readLong();
        int tieLength = in.readCount();
        tieStart = in.position();
        tieEnd = tieStart + tieLength;
        if (isLink()) {
            in.skip(tieLength);
            firstTime = time - in.readUnsigned();
            level = in.readByte();
            chunk = in.readUnsigned();
            cellsStart = in.position();
        } else {
            firstTime = time;
            cellsStart = tieEnd;
        }
        return true;
    }

    boolean isLink() {
        return start < rowsStart;
    }

    /** The order of the item's last row against a position. */
    int compareTo(long otherTime, byte[] otherTie) {
        return time != otherTime
                ? Long.compare(time, otherTime)
                : Arrays.compareUnsigned(node, tieStart, tieEnd, otherTie, 0, otherTie.length);
    }

    /** Points at a row's columns, or at a link's partials. */
    Cells cells(Cells reused) {
        return reused.moveTo(node, cellsStart);
    }

    /** Feeds the item to the accumulator of the layout's aggregate at that index. */
    void feed(Layout layout, Accumulator accumulator, int aggregate, Cells cells) {
        if (isLink() || layout.hasBuckets() || time == Base.TIME) {
            accumulator.merge(Values.enterGroup(cells.at(aggregate)));
        } else if (accumulator instanceof Count count) {
            // Taking out the commonest kind leaves a call that the JIT can usually inline.
            count.add(cells, this);
        } else {
            accumulator.add(cells, this);
        }
    }

    /** Whether this is a link without the partial of the aggregate at that index. */
    boolean lacks(int aggregate, Cells cells) {
        return isLink() && (!cells.has(aggregate, end) || Values.isEmptyGroup(cells.at(aggregate)));
    }

    /** Whether the row is an event's own, or one of its parts, given that event's place. */
    boolean belongsTo(long eventTime, byte[] eventTie) {
        return time == eventTime && Ties.belongsTo(tie(), eventTie);
    }

    /** A copy of the row. */
    Row row() {
        return new Row(time, tie(), Arrays.copyOfRange(node, cellsStart, end));
    }

    /** Where the item starts in the node, or the node's size after the last. */
    int offset() {
        return start;
    }

    /** A copy of the node with another link in place of this one. */
    byte[] withLink(byte[] link) {
        return Format.writer(node.length + link.length)
                .writeUnsigned(rowsStart - linksStart - (end - start) + (long) link.length)
                .writeRaw(node, linksStart, start)
                .writeRaw(link)
                .writeRaw(node, end, node.length)
                .toBytes();
    }

    Item item() {
        return new Item(Arrays.copyOfRange(node, start, end), isLink() ? level : Item.ROW, firstTime, time, chunk);
    }

    @Override
    public long time() {
        return time;
    }

    @Override
    public byte[] tie() {
        return Arrays.copyOfRange(node, tieStart, tieEnd);
    }
}
