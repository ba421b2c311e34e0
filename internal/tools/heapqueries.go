package tools

import (
	"cdmcp-mux/internal/config"
	"cdmcp-mux/internal/policy/files"
)

func heapQueryTools() []*Tool {
	closing := heapQuery[heapPath]("close_heapsnapshot", "Free the memory of a loaded heap snapshot.")
	closing.Effect = Changes
	return []*Tool{
		heapQuery[heapFile]("get_heapsnapshot_summary", "Show a heap snapshot's totals."),
		heapQuery[heapClasses]("get_heapsnapshot_details", "List a heap snapshot's classes, with their ids and sizes."),
		heapQuery[heapInstances]("get_heapsnapshot_class_nodes", "List a class's instances, with their node ids."),
		heapQuery[heapSearch]("query_heapsnapshot_objects", "Find objects in a heap snapshot."),
		heapQuery[heapNode]("get_heapsnapshot_object_details", "Describe one heap node."),
		heapQuery[heapEdges]("get_heapsnapshot_edges", "List what a heap node refers to."),
		heapQuery[heapRetainers]("get_heapsnapshot_retainers", "List what refers to a heap node."),
		heapQuery[heapPaths]("get_heapsnapshot_retaining_paths", "Show the paths from the roots that keep a heap node alive."),
		heapQuery[heapNode]("get_heapsnapshot_dominators", "Show the nodes through which every path to a heap node goes."),
		heapQuery[heapListing]("get_heapsnapshot_duplicate_strings", "List the strings that a heap holds more than once."),
		heapQuery[heapContexts]("analyze_heapsnapshot_contexts", "Find variables that closures keep alive and never read."),
		heapQuery[heapComparison]("compare_heapsnapshots", "Show by class what was allocated and freed between two heap snapshots."),
		closing,
	}
}

func heapQuery[A any](name, description string) *Tool {
	return &Tool{Name: name, Description: description, Needs: needs(config.Memory, config.HeapQueries),
		Effect: ReadOnly, timeout: analysisTimeout, run: forwarded[A](name)}
}

type heapNames struct {
	MaxNameLength int `json:"maxNameLength,omitempty" min:"1"`
}

type heapPaging struct {
	PageIdx  int `json:"pageIdx,omitempty" min:"0"`
	PageSize int `json:"pageSize,omitempty" min:"1" help:"Default 50"`
}

type heapPath struct {
	FilePath files.Path `json:"filePath" path:"read"`
}

type heapFile struct {
	heapPath
	heapNames
}

type heapListing struct {
	heapFile
	heapPaging
}

type heapClasses struct {
	heapListing
	FilterName string `json:"filterName,omitempty" enum:"objectsRetainedByDetachedDomNodes,objectsRetainedByConsole,objectsRetainedByEventHandlers,objectsRetainedByContexts,sharedNativeContext,noNativeContext,attributedToSpecificNativeContext"`
	ObjectID   *int   `json:"objectId,omitempty" help:"The native context's node, for attributedToSpecificNativeContext"`
}

type heapInstances struct {
	heapClasses
	ID int `json:"id" help:"The class's"`
}

type heapSearch struct {
	heapListing
	ClassName    string `json:"className,omitempty"`
	PropertyName string `json:"propertyName,omitempty"`
	NodeType     string `json:"nodeType,omitempty" help:"Such as object, closure or string"`
	RetainedSize string `json:"retainedSize,omitempty" help:"A range, such as 1MB-2MB"`
	SelfSize     string `json:"selfSize,omitempty" help:"Likewise"`
	IsDetached   *bool  `json:"isDetached,omitempty"`
	SortBy       string `json:"sortBy,omitempty" enum:"retainedSize,selfSize,id"`
}

type heapNode struct {
	heapFile
	NodeID int `json:"nodeId"`
}

type heapRetainers struct {
	heapNode
	heapPaging
}

type heapEdges struct {
	heapRetainers
	SortBy            string `json:"sortBy,omitempty" enum:"retainedSize,selfSize,name"`
	RetainedSize      string `json:"retainedSize,omitempty" help:"A range, such as 1MB-2MB"`
	ExcludePrimitives *bool  `json:"excludePrimitives,omitempty"`
}

type heapPaths struct {
	heapNode
	MaxDepth    *int `json:"maxDepth,omitempty"`
	MaxNodes    *int `json:"maxNodes,omitempty"`
	MaxSiblings *int `json:"maxSiblings,omitempty"`
}

type heapContexts struct {
	heapListing
	RetainedSize    string `json:"retainedSize,omitempty" help:"A range, such as 1MB-2MB"`
	ScopeInfoNodeID *int   `json:"scopeInfoNodeId,omitempty"`
}

type heapComparison struct {
	BaseFilePath    files.Path `json:"baseFilePath" path:"read"`
	CurrentFilePath files.Path `json:"currentFilePath" path:"read"`
	ClassIndex      *int       `json:"classIndex,omitempty" help:"List this class's objects"`
	heapNames
	heapPaging
}
