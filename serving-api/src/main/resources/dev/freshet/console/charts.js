// ECharts, in the page's colours. It draws on a canvas, tooltips too, so labels stay text.
import { h } from "preact";
import { useEffect, useRef } from "preact/hooks";

/** @import { ECharts, EChartsOption, XAXisComponentOption, YAXisComponentOption } from "echarts" */

/** @typedef {EChartsOption & { xAxis: XAXisComponentOption, yAxis: YAXisComponentOption }} Plot */

/** What ECharts takes for a missing value. */
export const GAP = "-";

/** @param {string} name */
export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * @template {XAXisComponentOption | YAXisComponentOption} Axis
 * @param {Axis} own
 * @param {number} nameGap
 * @returns {Axis}
 */
function axis(own, nameGap) {
  return {
    nameLocation: "middle",
    nameGap,
    nameTextStyle: { color: colour("muted") },
    axisLine: { lineStyle: { color: colour("line") } },
    splitLine: { lineStyle: { color: colour("line") } },
    ...own,
    axisLabel: { color: colour("muted"), hideOverlap: true, ...own.axisLabel },
  };
}

/**
 * @param {Plot} plot
 * @returns {EChartsOption}
 */
function styled({ xAxis, yAxis, ...rest }) {
  return {
    animation: false,
    useUTC: true,
    color: ["accent", "second", "third", "good", "bad", "muted"].map(colour),
    textStyle: { fontFamily: "system-ui, sans-serif" },
    grid: { left: 76, right: 20, top: 34, bottom: 44 },
    legend: { type: "scroll", top: 0, left: 0, itemWidth: 14, itemHeight: 8, textStyle: { color: colour("muted") } },
    tooltip: { trigger: "axis", renderMode: "richText", confine: true },
    xAxis: axis(xAxis, 28),
    yAxis: axis(yAxis, 58),
    ...rest,
  };
}

/** @param {{ description: string, plot: Plot, height?: string }} props */
export function Chart({ description, plot, height }) {
  const node = useRef(/** @type {HTMLDivElement | null} */ (null));
  const drawing = useRef(/** @type {ECharts | null} */ (null));
  useEffect(() => {
    const element = /** @type {HTMLElement} */ (node.current);
    const made = (drawing.current = echarts.init(element));
    const sizes = new ResizeObserver(() => made.resize());
    sizes.observe(element);
    return () => {
      sizes.disconnect();
      made.dispose();
    };
  }, []);
  useEffect(() => drawing.current?.setOption(styled(plot), { replaceMerge: ["series"] }), [plot]);
  return h("div", { ref: node, class: "chart", role: "img", "aria-label": description, style: { height } });
}
