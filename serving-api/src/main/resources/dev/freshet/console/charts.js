// ECharts, in the page's colours. It draws on a canvas, tooltips too, so labels stay text.
import { el } from "./parts.js";

const open = new Set();

export function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

export function closeCharts() {
  open.forEach((close) => close());
  open.clear();
}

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

// An element with a method draw. It starts drawing once it has a size.
export function chart(description) {
  const node = el("div", { class: "chart", role: "img", "aria-label": description });
  let drawing;
  let options;
  const paint = () => {
    if (options && node.clientWidth > 0) {
      drawing ??= echarts.init(node);
      drawing.resize();
      drawing.setOption(styled(options), { replaceMerge: ["series"] });
    }
  };
  const sizes = new ResizeObserver(paint);
  sizes.observe(node);
  open.add(() => {
    sizes.disconnect();
    drawing?.dispose();
    options = null;
  });
  node.draw = (next) => {
    options = next;
    paint();
    return node;
  };
  return node;
}
