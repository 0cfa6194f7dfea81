"""An image beside its segmentation, and the within-cluster error against K."""

from matplotlib.ticker import MaxNLocator

from biasvar.figures import style
from biasvar.figures.canvas import Canvas, Plot, Plots
from biasvar.figures.view import View
from biasvar.illustrations.segmentation import CHANNELS


def plots(view: View) -> Plots:
    if "pixels" in view.tables:
        yield Plot("An image segmented by K-means", ("pixels",), images)


def error_plots(view: View) -> Plots:
    if "within_cluster" in view.tables:
        yield Plot("Within-cluster error against K", ("within_cluster",), errors)


def images(view: View, canvas: Canvas) -> str:
    pixels = view.pixels.sort_values(["row", "column"])
    k = pixels.cluster.nunique()
    shown = {"The image": "", f"K = {k}": "centre_"}
    for ax, (title, prefix) in zip(canvas.panels(2), shown.items(), strict=True):
        colours = pixels[[prefix + channel for channel in CHANNELS]].to_numpy()
        ax.imshow(colours.reshape(pixels.row.max() + 1, -1, 3), interpolation="none")
        ax.set_title(title)
        ax.set_axis_off()
    return (
        f"With no response to learn from, K-means sorts the pixels into {k} groups by colour. "
        "Each pixel is a point in red, green and blue, with no label. On the right it has the"
        " colour of its cluster's centre. K-means does not know where a pixel lies, so like colours"
        " share a cluster wherever they are."
    )


def errors(view: View, canvas: Canvas) -> str:
    path, k = view.within_cluster, view.pixels.cluster.nunique()
    (ax,) = canvas.panels(1)
    ax.plot(path.clusters, path.error, "o-", color=view.colour("Error") or style.BLUE)
    point = k, path.error[path.clusters == k].item()
    ax.plot(*point, "o", markersize=9, markerfacecolor="none", markeredgewidth=1, color=style.RED)
    ax.annotate(f"K = {k}, as pictured", point, xytext=(8, 8), textcoords="offset points")
    ax.set(xlabel="Clusters, K", ylabel="Mean squared distance to the centre", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, min_n_ticks=1))
    return (
        "More clusters always lower the error, so it cannot choose K. It is a training error, and"
        " with no response there is no test error to turn it upwards."
    )
