package render

// reworded returns the document with its sentences passed through reword.
// Tables, commands and links hold names and figures, and stay as they are.
func (d Document) reworded(reword func(string) string) Document {
	d.Headline, d.Blocks = reword(d.Headline), rewordBlocks(d.Blocks, reword)
	return d
}

func rewordBlocks(blocks []Block, reword func(string) string) []Block {
	result := make([]Block, len(blocks))
	for i, block := range blocks {
		switch block := block.(type) {
		case Paragraph:
			result[i] = Paragraph(reword(string(block)))
		case List:
			items := make(List, len(block))
			for j, item := range block {
				items[j] = reword(item)
			}
			result[i] = items
		case Details:
			block.Blocks = rewordBlocks(block.Blocks, reword)
			result[i] = block
		default:
			result[i] = block
		}
	}
	return result
}
